from mrlib.viz.plots.image import show as show

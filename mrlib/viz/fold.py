from mrlib.viz.plots.fold import plot_fold as plot_fold

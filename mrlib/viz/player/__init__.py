"""The player: a web page that is given a run as data, and lays it out for its own screen."""

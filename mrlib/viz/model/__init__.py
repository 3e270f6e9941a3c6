"""What a trace shows, whoever draws it. Only `dataframes` needs a library."""

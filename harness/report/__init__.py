"""The one Report, how a journal folds into it, and its views: the summary, JSON, the page, and comparisons."""

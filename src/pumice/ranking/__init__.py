"""Text analysis, the search index, ranking and the relevance gate."""

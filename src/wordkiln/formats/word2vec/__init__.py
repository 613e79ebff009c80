"""word2vec's text and binary files, fastText's .vec (word2vec text) and GloVe's (text with no header)."""

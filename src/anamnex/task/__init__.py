"""Array logic that training and extraction share: features, tags, Viterbi, pairs and decoding."""

//! Undersamplers and cleaners that look at neighbours.

//! The samplers that decide each row from its id alone.

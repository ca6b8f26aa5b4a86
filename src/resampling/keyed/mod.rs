//! Samplers that decide each row from its id alone.

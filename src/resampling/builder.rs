//! The builder methods that several samplers have in common, each with its documentation.

/// Defines one builder method inside a sampler's `impl` block. `in options` means that the field
/// is in the sampler's [`GrowthOptions`](super::growth::GrowthOptions).
macro_rules! setter {
    (target) => {
        /// Sets the class sizes to reach.
        #[must_use]
        pub fn target(mut self, target: $crate::resampling::Target<L>) -> Self {
            self.target = target;
            self
        }
    };
    (clean) => {
        /// Sets the classes that may lose rows.
        #[must_use]
        pub fn clean(mut self, clean: $crate::resampling::Clean<L>) -> Self {
            self.clean = clean;
            self
        }
    };
    (initial_rows) => {
        /// Sets how many random rows of each cleaned class the store starts with.
        #[must_use]
        pub fn initial_rows(mut self, initial_rows: usize) -> Self {
            self.initial_rows = initial_rows;
            self
        }
    };
    (search $(in $options:ident)?) => {
        /// Sets how distance is measured. The result is always in the units of the input.
        #[must_use]
        pub fn search(mut self, search: $crate::neighbors::Search) -> Self {
            self$(.$options)?.search = search;
            self
        }
    };
    (shrink_neighbors in options) => {
        /// Sets whether a class with no more than k rows uses all its other rows as neighbours,
        /// instead of causing an error. A class of one row is repeated. Larger classes still use k.
        #[must_use]
        pub fn shrink_neighbors(mut self, shrink: bool) -> Self {
            self.options.shrink_neighbors = shrink;
            self
        }
    };
    (integer_columns in options) => {
        /// Declares the columns that hold integers. New rows are rounded to the nearest in them.
        #[must_use]
        pub fn integer_columns(mut self, columns: &[usize]) -> Self {
            self.options.integer = $crate::resampling::growth::sorted(columns);
            self
        }
    };
}

pub(super) use setter;

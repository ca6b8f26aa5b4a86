//! The trait implementations that are the same for every synthetic oversampler.

/// Implements `Default`, `Sampler`, `Resampler` and `Synthesize` for an oversampler.
///
/// The type has the fields `target` and `options`, and a method `grow` that plans the new rows for
/// given class sizes. The first argument is the call that makes its default.
macro_rules! oversampler {
    ($name:ident::new($($argument:expr)?), takes_sparse_rows: $takes_sparse_rows:literal) => {
        impl<L: Label> Default for $name<L> {
            fn default() -> Self {
                Self::new($($argument)?)
            }
        }

        impl<L: Label> $crate::resampling::input::Sampler<L> for $name<L> {
            fn plan(&self, classes: &[L], input: &SamplerInput<'_>) -> Result<Plan> {
                self.grow(input, &self.target.over(classes, input.counts())?)
            }

            fn grown_rows(&self, classes: &[L], counts: &[usize]) -> Result<usize> {
                Ok(self.target.over(classes, counts)?.iter().sum())
            }

            fn needs_dense_rows(&self) -> Option<&'static str> {
                (!$takes_sparse_rows).then_some(concat!("`", stringify!($name), "`"))
            }

            fn stated_search(&self) -> $crate::neighbors::Search {
                self.options.stated_search()
            }
        }

        $crate::resampling::resampler::resampler!($name);

        impl<F: $crate::Float, L: Label> $crate::resampling::Synthesize<F, L> for $name<L> {}
    };
}

pub(in crate::resampling) use oversampler;

//! The trait implementations that are the same for every cleaner.

/// Implements `Default`, `Sampler` and `Resampler` for a cleaner.
///
/// The type has the fields `clean` and `search`, and a method `remove_rows` that removes rows from
/// a [`Remaining`](super::remaining::Remaining).
macro_rules! cleaner {
    ($name:ident) => {
        impl<L: Label> Default for $name<L> {
            fn default() -> Self {
                Self::new()
            }
        }

        impl<L: Label> $crate::resampling::input::Sampler<L> for $name<L> {
            fn plan(
                &self,
                classes: &[L],
                input: &$crate::resampling::input::SamplerInput<'_>,
            ) -> Result<$crate::resampling::plan::Plan> {
                let cleaned = self.clean.resolve(classes, input.counts())?;
                Remaining::plan(input, cleaned, &|remaining| self.remove_rows(remaining))
            }

            fn stated_search(&self) -> Search {
                self.search.clone()
            }
        }

        $crate::resampling::resampler::resampler!($name);
    };
}

pub(super) use cleaner;

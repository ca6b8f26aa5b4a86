//! SMOTE-NC.

use super::smote;
use crate::neighbors::Search;
use crate::resampling::Target;
use crate::resampling::builder::setter;
use crate::resampling::growth::{ColumnSets, Growth, GrowthOptions, oversampler, sorted};
use crate::resampling::input::SamplerInput;
use crate::resampling::plan::Plan;
use crate::{Error, Label, Result};

/// SMOTE for rows with both numeric and categorical columns (Chawla et al., 2002).
///
/// A categorical column holds integer codes, whose order means nothing. They are never expanded to
/// one-hot columns, so the number of levels costs neither time nor memory.
///
/// The squared distance is the Euclidean one over the numeric columns, plus m² for each category
/// that differs, where m is the median of the numeric columns' standard deviations within the
/// class, without [outliers](Search::standardize). If that median is 0, categories would not count
/// at all, so m is then the median of those above 0, or 1 if there are none.
///
/// A new row's numeric columns are interpolated as in [`Smote`](super::Smote). Each of its
/// categories is the most frequent among the base's k neighbours, with ties drawn at random, so it
/// is always a level that the class already has. The columns of just two codes are taken together,
/// from the neighbour that agrees most with the others in them, so dummy columns stay valid.
///
/// ```
/// use counterweight::ndarray::array;
/// use counterweight::resampling::{Resample, SmoteNc};
///
/// // An amount and a country code.
/// let x = array![
///     [1.0, 7.0], [2.0, 7.0], [3.0, 44.0], [4.0, 1.0], [5.0, 1.0],
///     [8.0, 44.0], [8.5, 1.0], [9.0, 44.0],
/// ];
/// let out = SmoteNc::new(&[1]).neighbors(2).resample(&x, &[0, 0, 0, 0, 0, 1, 1, 1], 42)?;
/// for row in out.x().rows().into_iter().skip(8) {
///     assert!((8.0..=9.0).contains(&row[0]) && [1.0, 44.0].contains(&row[1]));
/// }
/// # Ok::<(), counterweight::Error>(())
/// ```
///
/// # Errors
///
/// Resampling returns an error wherever [`Smote`](super::Smote) does, for a code that is not a
/// whole number, and for rows with no numeric column, which need [`SmoteN`](super::SmoteN).
#[derive(Debug, Clone, PartialEq)]
pub struct SmoteNc<L: Label> {
    target: Target<L>,
    options: GrowthOptions,
}

impl<L: Label> SmoteNc<L> {
    /// Brings every class up to the size of the largest, with k = 5. `categorical_columns` adds to
    /// the categorical columns of a table or a pipeline, and may be empty, as it is by
    /// [default](Self::default). With no categorical column at all it gives the same rows as
    /// [`Smote`](super::Smote).
    pub fn new(categorical_columns: &[usize]) -> Self {
        Self {
            target: Target::Balance,
            options: GrowthOptions {
                categorical: sorted(categorical_columns),
                ..GrowthOptions::new()
            },
        }
    }

    /// Sets k, the number of nearest rows of its own class that a base row may step toward, and
    /// that vote on its categories.
    #[must_use]
    pub fn neighbors(mut self, k: usize) -> Self {
        self.options.neighbors = k;
        self
    }

    /// Sets how the numeric columns are measured. If they are standardised, so is m. Categorical
    /// columns that the search declares count too.
    #[must_use]
    pub fn search(mut self, search: Search) -> Self {
        self.options.search = search;
        self
    }

    setter!(target);
    setter!(shrink_neighbors in options);
    setter!(integer_columns in options);

    fn grow(&self, input: &SamplerInput<'_>, sizes: &[usize]) -> Result<Plan> {
        plan(&self.options, input, sizes)
    }
}

oversampler!(SmoteNc::new(&[]), takes_sparse_rows: false);

fn plan(options: &GrowthOptions, input: &SamplerInput<'_>, sizes: &[usize]) -> Result<Plan> {
    let categorical = input.search.categorical();
    if categorical.is_empty() {
        return smote::plan(options, input, sizes);
    }
    if categorical.iter().copied().eq(0..input.x.ncols()) {
        let expected = "at least one column left numeric (use `SmoteN` if none is)";
        return Err(Error::parameter(
            "categorical_columns",
            categorical,
            expected,
        ));
    }
    let needs = options.needs_with_neighbors(input, sizes)?;
    let distances = input.distances()?;
    let sets = ColumnSets::new(input.x, categorical);
    let mut growths = Vec::new();
    for (class, count) in needs {
        let members = &input.labels.rows[class];
        let k = options.neighbors_among(members.len());
        let mut growth = Growth::even(class, members, count, input.seed());
        if k > 0 {
            let bases = growth.bases();
            let found = distances.nearest_in_class(bases, members, k, input.report())?;
            let (partners, _) = found.into_parts().0.into_raw_vec_and_offset();
            growth = growth
                .voted(input.x, &sets, &partners, k)?
                .toward(partners, k);
        }
        growths.push(growth);
    }
    Ok(options.plan(input, growths, sizes, distances.inliers()))
}

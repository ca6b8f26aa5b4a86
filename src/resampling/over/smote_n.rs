//! SMOTE-N.

use crate::base::memory;
use crate::neighbors::{Distances, TieOrder};
use crate::resampling::Target;
use crate::resampling::builder::setter;
use crate::resampling::growth::{ColumnSets, Growth, GrowthOptions, oversampler};
use crate::resampling::input::SamplerInput;
use crate::resampling::plan::Plan;
use crate::{Label, Result};

/// SMOTE for rows whose columns are all categorical (Chawla et al., 2002).
///
/// Every column holds integer codes, whose order means nothing. The distance between two codes a
/// and b is the value difference metric: δ = Σ over the classes c of |P(c | a) − P(c | b)|, with
/// the shares counted on the rows given. The distance between two rows is the sum of δ² over the
/// columns. Memory is linear in the input, however many levels there are.
///
/// Each category of a new row is the most frequent among its base and the base's k nearest rows of
/// the same class, with ties drawn at random. imbalanced-learn's `SMOTEN` takes the same vote, but
/// gives ties to the lowest code. The new rows of one base differ only where there are ties, so
/// expect many duplicate rows. Their origins are [`Derived`](crate::resampling::Origin::Derived).
/// Dummy columns stay valid, as in [`SmoteNc`](super::SmoteNc).
///
/// ```
/// use counterweight::ndarray::array;
/// use counterweight::resampling::{Resample, SmoteN};
///
/// let x = array![
///     [0.0, 5.0], [0.0, 5.0], [1.0, 5.0], [0.0, 6.0],
///     [1.0, 6.0], [2.0, 6.0], [2.0, 7.0],
/// ];
/// let out = SmoteN::new().neighbors(2).resample(&x, &[0, 0, 0, 0, 1, 1, 1], 42)?;
/// assert_eq!(out.x().row(7), array![2.0, 6.0]);
/// # Ok::<(), counterweight::Error>(())
/// ```
///
/// # Errors
///
/// Resampling returns an error for a code that is not a whole number, and for a class that must
/// grow but has no more than k rows. In a table or a pipeline NaN is a level of its own; on a bare
/// array, give missing values a code.
#[derive(Debug, Clone, PartialEq)]
pub struct SmoteN<L: Label> {
    target: Target<L>,
    options: GrowthOptions,
}

impl<L: Label> SmoteN<L> {
    /// Brings every class up to the size of the largest, with k = 5.
    pub fn new() -> Self {
        Self {
            target: Target::Balance,
            options: GrowthOptions::new(),
        }
    }

    /// Sets k, the number of nearest rows of its own class that vote along with a base row.
    #[must_use]
    pub fn neighbors(mut self, k: usize) -> Self {
        self.options.neighbors = k;
        self
    }

    setter!(target);
    setter!(shrink_neighbors in options);

    fn grow(&self, input: &SamplerInput<'_>, sizes: &[usize]) -> Result<Plan> {
        plan(&self.options, input, sizes)
    }
}

oversampler!(SmoteN::new(), takes_sparse_rows: false);

fn plan(options: &GrowthOptions, input: &SamplerInput<'_>, sizes: &[usize]) -> Result<Plan> {
    let columns: Vec<usize> = (0..input.x.ncols()).collect();
    let input = &SamplerInput {
        search: input.search.clone().and_categorical(&columns),
        ..*input
    };
    input.check_without_options()?;
    let needs = options.needs_with_neighbors(input, sizes)?;
    let distances = Distances::value_difference(input.x, &numbered_by_first_row(input))?;
    let sets = ColumnSets::new(input.x, &columns);
    let mut growths = Vec::new();
    for (class, count) in needs {
        let members = &input.labels.rows[class];
        let k = options.neighbors_among(members.len());
        let mut growth = Growth::even(class, members, count, input.seed());
        if k > 0 {
            let bases = growth.bases();
            let found = distances.nearest(bases, members, k, TieOrder::ByRow, input.report())?;
            let mut voters = memory::with_capacity("the voters", bases.len() * (k + 1))?;
            for (base, near) in bases.iter().zip(found.indices().rows()) {
                voters.extend([base].into_iter().chain(near));
            }
            growth = growth.voted(input.x, &sets, &voters, k + 1)?;
        }
        growths.push(growth);
    }
    Ok(options.plan(input, growths, sizes, &[]))
}

/// Each row's class, numbered so that renaming the classes changes no rounding.
fn numbered_by_first_row(input: &SamplerInput<'_>) -> Vec<u32> {
    let mut numbers = vec![0; input.counts().len()];
    for (number, class) in (0..).zip(input.labels.by_first_row()) {
        numbers[class] = number;
    }
    let codes = input.labels.codes.iter();
    codes.map(|&class| numbers[class as usize]).collect()
}

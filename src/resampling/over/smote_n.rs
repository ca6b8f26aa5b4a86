//! SMOTE-N.

use crate::base::memory;
use crate::neighbors::{Distances, Search, Ties};
use crate::resampling::growth::{ColumnSets, Growth, Options};
use crate::resampling::input::{Input, Sampler};
use crate::resampling::plan::Plan;
use crate::resampling::resampler::resampler;
use crate::resampling::{Synthesize, Target};
use crate::{Float, Label, Result};

/// SMOTE for rows whose columns are all categorical (Chawla et al., 2002).
///
/// Every column holds whole-number codes, whose order means nothing. Two codes a and b are as far
/// apart as the classes that they predict: δ = Σ over the classes c of |P(c | a) − P(c | b)|, with
/// the shares counted on the rows given. The distance between two rows is the sum of δ² over the
/// columns. Memory is linear in the input, however many levels there are.
///
/// Each category of a new row is the commonest among its base and the base's k nearest rows of the
/// same class, with ties drawn at random. imbalanced-learn's `SMOTEN` takes the same vote, but gives
/// ties to the lowest code. Only ties tell the new rows of one base apart, so expect many repeats.
/// Their origins are [`Derived`](crate::resampling::Origin::Derived). Dummy columns stay valid, as
/// in [`SmoteNc`](super::SmoteNc).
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
/// Resampling refuses a code that is not a whole number and a class that must grow but has no
/// more than k rows. In a table or a pipeline NaN is a level of its own; on a bare array, give
/// missing values a code.
#[derive(Debug, Clone, PartialEq)]
pub struct SmoteN<L: Label> {
    target: Target<L>,
    options: Options,
}

impl<L: Label> SmoteN<L> {
    /// Brings every class up to the size of the largest, with k = 5.
    pub fn new() -> Self {
        Self {
            target: Target::Balance,
            options: Options::new(),
        }
    }

    /// Sets the class sizes to reach.
    #[must_use]
    pub fn target(mut self, target: Target<L>) -> Self {
        self.target = target;
        self
    }

    /// Sets k, the number of nearest rows of its own class that vote along with a base row.
    #[must_use]
    pub fn neighbors(mut self, k: usize) -> Self {
        self.options.neighbors = k;
        self
    }

    /// Whether a class too small for k uses all its other rows instead of being refused, as in
    /// [`Smote::shrink_neighbors`](super::Smote::shrink_neighbors).
    #[must_use]
    pub fn shrink_neighbors(mut self, shrink: bool) -> Self {
        self.options.shrink_neighbors = shrink;
        self
    }
}

impl<L: Label> Default for SmoteN<L> {
    fn default() -> Self {
        Self::new()
    }
}

impl<L: Label> Sampler<L> for SmoteN<L> {
    fn plan(&self, classes: &[L], input: &Input<'_>) -> Result<Plan> {
        let sizes = self.target.over(classes, input.counts())?;
        plan(&self.options, input, &sizes)
    }

    fn grown_rows(&self, classes: &[L], counts: &[usize]) -> Result<usize> {
        Ok(self.target.over(classes, counts)?.iter().sum())
    }

    fn needs_dense_rows(&self) -> Option<&'static str> {
        Some("`SmoteN`")
    }

    fn stated_search(&self) -> Search {
        Search::new()
    }
}

resampler!(SmoteN);

impl<F: Float, L: Label> Synthesize<F, L> for SmoteN<L> {}

fn plan(options: &Options, input: &Input<'_>, sizes: &[usize]) -> Result<Plan> {
    let columns: Vec<usize> = (0..input.x.ncols()).collect();
    let input = &Input {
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
            let found = distances.nearest(bases, members, k, Ties::ByRow, input.report())?;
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
fn numbered_by_first_row(input: &Input<'_>) -> Vec<u32> {
    let mut numbers = vec![0; input.counts().len()];
    for (number, class) in (0..).zip(input.labels.by_first_row()) {
        numbers[class] = number;
    }
    let codes = input.labels.codes.iter();
    codes.map(|&class| numbers[class as usize]).collect()
}

//! One stratified split into training and test rows.

use ndarray::AsArray;

use super::Split;
use super::groups::Groups;
use super::strata::Strata;
use crate::base::input;
use crate::base::order;
use crate::{Label, Result};

const TEST: usize = 0;
const TRAIN: usize = 1;

/// Splits rows at random into a training and a test part with the same prevalence.
///
/// The test part has `test_share` of the rows, rounded to nearest and divided among the classes by
/// largest remainder. Every class keeps at least one row in each part, even where that moves the
/// total. scikit-learn's `train_test_split` rounds the total up, and can leave a rare class out of
/// the test part.
///
/// ```
/// use counterweight::ndarray::{Array1, Axis};
/// use counterweight::{prevalence::ClassCounts, validation::StratifiedSplit};
///
/// let y = Array1::from_shape_fn(100, |row| if row < 10 { "fraud" } else { "ok" });
/// let split = StratifiedSplit::new().test_share(0.3).split(&y, 42)?;
///
/// let y_test = y.select(Axis(0), split.test());
/// assert_eq!(ClassCounts::from_labels(&y_test)?.counts(), [3, 27]);
/// # Ok::<(), counterweight::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct StratifiedSplit {
    test_share: f64,
    train_on_singletons: bool,
}

impl Default for StratifiedSplit {
    fn default() -> Self {
        Self::new()
    }
}

impl StratifiedSplit {
    /// Tests on a quarter of the rows.
    pub fn new() -> Self {
        Self {
            test_share: 0.25,
            train_on_singletons: false,
        }
    }

    /// The share of the rows to test on, above 0 and below 1. The default is 0.25.
    #[must_use]
    pub fn test_share(mut self, test_share: f64) -> Self {
        self.test_share = test_share;
        self
    }

    /// Whether a class with one row, or one group, goes to the training part. By default it is an
    /// error. Such rows are not counted in `test_share`.
    #[must_use]
    pub fn train_on_singletons(mut self, train_on_singletons: bool) -> Self {
        self.train_on_singletons = train_on_singletons;
        self
    }

    /// Splits the rows of `labels`.
    ///
    /// # Errors
    ///
    /// If `labels` is empty, `test_share` is not between 0 and 1, or a class has one row and
    /// [`train_on_singletons`](Self::train_on_singletons) is off.
    pub fn split<'a, L: Label + 'a>(
        &self,
        labels: impl AsArray<'a, L>,
        seed: u64,
    ) -> Result<Split> {
        let share = input::unit_open("test_share", self.test_share)?;
        let strata = Strata::new(labels.into(), ("parts", 2), self.train_on_singletons)?;
        let tested = test_counts(&strata.sizes().collect::<Vec<_>>(), share);
        let quotas = |class: usize, parts: &mut [u32]| {
            let (test, train) = parts.split_at_mut(tested[class]);
            test.fill(TEST as u32);
            train.fill(TRAIN as u32);
        };
        Split::holding_out(&strata.assign(quotas, Some(seed))?, TEST)
    }

    /// Splits so that rows of one group, such as a patient or an account, stay together.
    ///
    /// Each class comes as near to `test_share` as the search described at
    /// [`StratifiedKFold::split_groups`](super::StratifiedKFold::split_groups) can bring it. The
    /// training part has every class, and neither part is empty.
    ///
    /// Groups do not have equal chances of being tested: one that is large beside the test part may
    /// never be. So the test rows are not a random sample of the groups.
    ///
    /// # Errors
    ///
    /// If `test_share` is not between 0 and 1, and as for
    /// [`StratifiedKFold::split_groups`](super::StratifiedKFold::split_groups).
    pub fn split_groups<'a, 'g, L: Label + 'a, G: Label + 'g>(
        &self,
        labels: impl AsArray<'a, L>,
        groups: impl AsArray<'g, G>,
        seed: u64,
    ) -> Result<Split> {
        let share = input::unit_open("test_share", self.test_share)?;
        let groups = Groups::new(labels.into(), groups.into(), 2, self.train_on_singletons)?;
        let parts = groups.assign(&[share, 1.0 - share], TEST + 1, Some(seed))?;
        Ok(Split::holding_out(&parts, TEST)?.with(&groups.structure()))
    }
}

/// The test rows of each class, leaving it a row in each part. Every size is at least 2.
fn test_counts(sizes: &[usize], share: f64) -> Vec<usize> {
    let exact = |class: usize| sizes[class] as f64 * share;
    let mut counts: Vec<usize> = (0..sizes.len())
        .map(|class| (exact(class) as usize).clamp(1, sizes[class] - 1))
        .collect();
    let remainder = |class: usize| exact(class) - counts[class] as f64;
    let mut short: Vec<usize> = (0..sizes.len())
        .filter(|&class| remainder(class) > 0.0 && counts[class] + 1 < sizes[class])
        .collect();
    order::by_key(&mut short, |&class| !order::float_key(remainder(class)));

    let total = (sizes.iter().sum::<usize>() as f64 * share).round() as usize;
    short.truncate(total.saturating_sub(counts.iter().sum()));
    short.into_iter().for_each(|class| counts[class] += 1);
    counts
}

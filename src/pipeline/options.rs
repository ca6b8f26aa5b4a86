//! The options of one fit, cross-validation or comparison.

use std::fmt;
use std::sync::Arc;

use ndarray::AsArray;

use crate::base::context::Context;
use crate::base::input;
use crate::validation::{self, Split, Structure};
use crate::{Error, Label, Result};

/// The seed of one fit or comparison, and how the rows are split.
///
/// Calls that take `FitOptions` also take a plain seed, or a [`Context`] that reports progress and
/// can cancel.
///
/// ```
/// use counterweight::pipeline::FitOptions;
/// use counterweight::validation::TimeSplit;
///
/// let accounts: Vec<u64> = (0..1000).map(|row| row % 90).collect();
/// let by_account = FitOptions::new(42).groups(&accounts);
///
/// let days: Vec<i64> = (0..1000).map(|row| row / 10).collect();
/// let in_time = FitOptions::new(42).times(&days);
/// let splits = TimeSplit::new().folds(4).gap(7).split(&days)?;
/// let with_a_gap = FitOptions::new(42).splits(&splits);
/// # Ok::<(), counterweight::Error>(())
/// ```
#[derive(Clone)]
pub struct FitOptions<'a> {
    pub(super) context: Context<'a>,
    pub(super) splits: Option<&'a [Split]>,
    groups: Declared<u32>,
    times: Declared<i64>,
}

/// A value for each row, if declared. An error in reading the values is left for the fit to report.
type Declared<T> = Option<Result<Arc<[T]>>>;

/// Each row's group and its own time, where both were declared.
pub(super) struct GroupsInTime {
    pub(super) groups: Arc<[u32]>,
    pub(super) times: Arc<[i64]>,
}

impl<'a> FitOptions<'a> {
    /// Options with this seed and stratified random splits.
    pub fn new(seed: u64) -> Self {
        Context::new(seed).into()
    }

    /// Declares that rows come in groups, such as the payments of one account. Give each row's
    /// group, as a label of any type.
    ///
    /// A group is never split between training and test rows.
    /// [Guarantees](crate::metrics::GroupedRanking) and comparisons treat groups, not rows, as
    /// independent. A guarantee is set on a third of the groups, or half if they are few, and
    /// applies to new groups.
    #[must_use]
    pub fn groups<'g, G: Label + 'g>(mut self, groups: impl AsArray<'g, G>) -> Self {
        let numbered = validation::number_by_first_row("groups", groups.into());
        self.groups = Some(numbered.map(|(numbers, _)| numbers.into()));
        self
    }

    /// Declares each row's time, as an integer in any unit. Models are then tested only on later rows,
    /// in up to five [periods](crate::validation::TimeSplit).
    ///
    /// A guarantee is set on the latest third of the rows, divided into up to 60 periods that act
    /// as groups. It claims no confidence about the future, and printing the fit shows a backtest.
    /// To keep the rate in production, use [`Adaptive`](super::Adaptive).
    ///
    /// With [groups](Self::groups) as well, models are tested on later rows of new groups: each
    /// test period has the groups that start in it, and training has only rows from before it. If
    /// the same groups will come back in production, give times alone.
    #[must_use]
    pub fn times<'t, T: Copy + TryInto<i64> + 't>(mut self, times: impl AsArray<'t, T>) -> Self {
        let times = validation::read_times(times.into());
        self.times = Some(times.map(Arc::from));
        self
    }

    /// Replaces the pipeline's default splits. A cost rule uses every split. A guarantee uses only
    /// the last: the model is trained on its training rows, and the threshold is set on its test
    /// rows.
    ///
    /// Splits that were made by group or by time bring their [groups](Self::groups) or
    /// [times](Self::times) with them. For a [`Split::new`], declare those yourself.
    #[must_use]
    pub fn splits(mut self, splits: &'a [Split]) -> Self {
        self.splits = Some(splits);
        self
    }

    /// The groups or times of `rows` rows, as declared or else as the last split knows them.
    ///
    /// With both, each row is split by the time at which its group starts, which keeps groups
    /// together. The declared values are then returned too.
    pub(super) fn structure(
        &self,
        rows: usize,
    ) -> Result<(Option<Structure>, Option<GroupsInTime>)> {
        let groups = checked("groups", &self.groups, rows)?;
        let times = checked("times", &self.times, rows)?;
        if let (Some(groups), Some(splits)) = (&groups, self.splits) {
            splits
                .iter()
                .try_for_each(|split| check_apart(split, groups))?;
        }
        Ok(match (groups, times) {
            (Some(groups), Some(times)) => {
                let starts = Structure::Times(group_starts(&groups, &times)?);
                (Some(starts), Some(GroupsInTime { groups, times }))
            }
            (Some(groups), None) => (Some(Structure::Groups(groups)), None),
            (None, Some(times)) => (Some(Structure::Times(times)), None),
            (None, None) => {
                let last = self.splits.and_then(<[Split]>::last);
                let known = last.and_then(|split| split.structure.clone());
                if let Some(known) = &known {
                    input::same_length(("splits", known.len()), ("y", rows))?;
                }
                (known, None)
            }
        })
    }
}

fn checked<T>(
    argument: &'static str,
    declared: &Declared<T>,
    rows: usize,
) -> Result<Option<Arc<[T]>>> {
    let Some(values) = declared else {
        return Ok(None);
    };
    let values = values.clone()?;
    input::same_length((argument, values.len()), ("y", rows))?;
    Ok(Some(values))
}

/// For each row, the earliest time in its group.
fn group_starts(groups: &[u32], times: &[i64]) -> Result<Arc<[i64]>> {
    let mut starts = vec![i64::MAX; groups.len()];
    for (&group, &time) in groups.iter().zip(times) {
        starts[group as usize] = starts[group as usize].min(time);
    }
    let starts = Arc::<[i64]>::from_iter(groups.iter().map(|&group| starts[group as usize]));
    if starts.windows(2).all(|pair| pair[0] == pair[1]) {
        return Err(Error::Undefined {
            quantity: "a split by both groups and times",
            class: None,
            cause: "every group starts at the same time, so give only times to test on later \
                    rows, or only groups to test on new groups",
        });
    }
    Ok(starts)
}

/// Checks that no group has both training and test rows. The split's rows are below the length of
/// `groups`.
fn check_apart(split: &Split, groups: &[u32]) -> Result<()> {
    let mut is_trained = vec![false; groups.len()];
    split
        .train()
        .iter()
        .for_each(|&row| is_trained[groups[row] as usize] = true);
    match split
        .test()
        .iter()
        .find(|&&row| is_trained[groups[row] as usize])
    {
        None => Ok(()),
        Some(row) => {
            let found = format_args!("one that tests row {row} and trains on its group");
            Err(Error::parameter("splits", found, "each group on one side"))
        }
    }
}

impl From<u64> for FitOptions<'_> {
    fn from(seed: u64) -> Self {
        Self::new(seed)
    }
}

/// The callback gets the share of the models that have been trained. It is also called during each
/// neighbour search and whenever the learner reports progress, so it can cancel within a fit.
impl<'a> From<Context<'a>> for FitOptions<'a> {
    fn from(context: Context<'a>) -> Self {
        Self {
            context,
            splits: None,
            groups: None,
            times: None,
        }
    }
}

/// Leaves out the rows.
impl fmt::Debug for FitOptions<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FitOptions")
            .field("seed", &self.context.seed())
            .field("splits", &self.splits.map(<[Split]>::len))
            .finish_non_exhaustive()
    }
}

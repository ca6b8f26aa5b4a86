//! What one run of a pipeline is given besides the rows.

use std::fmt;

use ndarray::AsArray;

use crate::base::context::Context;
use crate::base::input;
use crate::validation::{self, Split, Structure};
use crate::{Error, Label, Result};

/// The seed of one fit or comparison, and how the rows are split.
///
/// Calls that take one also take a plain seed, or a [`Context`] that follows the progress and can
/// cancel.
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
    /// `Some(None)` if they could not be read, which the fit reports.
    groups: Option<Option<Structure>>,
    times: Option<Option<Structure>>,
}

impl<'a> FitOptions<'a> {
    /// A run with this seed and stratified random splits.
    pub fn new(seed: u64) -> Self {
        Context::new(seed).into()
    }

    /// Declares that rows come in groups, such as the payments of one account, with a label of any type
    /// for each row. The group is then the unit: it stays on one side of every split, and
    /// [guarantees](crate::metrics::GroupedRanking) and comparisons take groups for independent, not
    /// rows. A guarantee is set on a third of the groups, or half if they are few, and is about new groups.
    #[must_use]
    pub fn groups<'g, G: Label + 'g>(mut self, groups: impl AsArray<'g, G>) -> Self {
        let numbered = validation::number_by_first_row("groups", groups.into());
        self.groups = Some(
            numbered
                .ok()
                .map(|(numbers, _)| Structure::Groups(numbers.into())),
        );
        self
    }

    /// Declares each row's time, as an integer in any unit. Models are then tested only on later rows,
    /// in up to five [periods](crate::validation::TimeSplit).
    ///
    /// A guarantee is set on the latest third, with up to 60 periods of it as groups. It claims no
    /// confidence about the future, and the fit prints a backtest. To keep the rate in service, use
    /// [`Adaptive`](super::Adaptive). Give times or [groups](Self::groups), not both.
    #[must_use]
    pub fn times<'t, T: Copy + TryInto<i64> + 't>(mut self, times: impl AsArray<'t, T>) -> Self {
        let times = validation::read_times(times.into());
        self.times = Some(times.ok().map(|times| Structure::Times(times.into())));
        self
    }

    /// Replaces the pipeline's own splits. Costs use every split. A guarantee uses the last: the model
    /// is trained on its training rows and the threshold set on its test rows.
    ///
    /// Splits that were made by group or by time bring their [groups](Self::groups) or
    /// [times](Self::times) with them. For a [`Split::new`], declare those yourself.
    #[must_use]
    pub fn splits(mut self, splits: &'a [Split]) -> Self {
        self.splits = Some(splits);
        self
    }

    /// The groups or times of `rows` rows, as declared or else as the last split knows them.
    pub(super) fn structure(&self, rows: usize) -> Result<Option<Structure>> {
        let (argument, structure) = match (&self.groups, &self.times) {
            (Some(_), Some(_)) => {
                let expected = "groups, if new rows will be of new groups, or else times";
                return Err(Error::parameter(
                    "options",
                    format_args!("both groups and times"),
                    expected,
                ));
            }
            (Some(groups), None) => ("groups", groups),
            (None, Some(times)) => ("times", times),
            (None, None) => match self.splits.and_then(<[Split]>::last) {
                Some(Split {
                    structure: known @ Some(_),
                    ..
                }) => ("splits", known),
                _ => return Ok(None),
            },
        };
        let expected = "one for each row, and times that fit i64";
        let structure = structure.clone().ok_or_else(|| {
            Error::parameter(argument, format_args!("empty or out of range"), expected)
        })?;
        input::same_length((argument, structure.len()), ("y", rows))?;
        if let (Structure::Groups(groups), "groups") = (&structure, argument) {
            self.splits
                .into_iter()
                .flatten()
                .try_for_each(|split| check_apart(split, groups))?;
        }
        Ok(Some(structure))
    }
}

/// Checks that no group is on both sides of a split, whose rows are below the length of `groups`.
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

/// The callback is given the share of the models that are trained. It is also called during each
/// search and whenever the learner reports, so it can cancel within a fit.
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

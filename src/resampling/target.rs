//! The class sizes that a sampler aims for.

use super::labels::{ClassNames, names};
use crate::base::error::name;
use crate::base::label;
use crate::prevalence::Prevalence;
use crate::{Error, Label, Result};

/// How many rows each class should have after resampling.
///
/// An oversampler reaches a target only by adding rows, and an undersampler only by removing them.
/// Sizes are rounded to the nearest row, halves up, and then met exactly. (imbalanced-learn
/// truncates, so that a ratio of 0.57 on 100 rows gives it 56.)
///
/// | From 100 / 60 / 10 rows | Oversampled | Undersampled |
/// |---|---|---|
/// | `Balance` | 100 / 100 / 100 | 10 / 10 / 10 |
/// | `Ratio(0.5)` | 100 / 60 / 50 | 20 / 20 / 10 |
/// | `Prevalence` of 0.5 / 0.3 / 0.2 | 100 / 60 / 40 | 25 / 15 / 10 |
///
/// ```
/// use counterweight::resampling::{RandomOver, Target};
///
/// let y = ["ok", "ok", "ok", "ok", "fraud"];
/// let target = Target::Counts(vec![("fraud", 3)]);
/// let chosen = RandomOver::new().target(target).indices(&y, 42)?;
/// assert_eq!(chosen.counts_after().counts(), [3, 4]);
/// # Ok::<(), counterweight::Error>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub enum Target<L: Label> {
    /// Every class the same size: that of the largest when oversampling, and of the smallest when
    /// undersampling. It needs two classes or more.
    #[default]
    Balance,
    /// The size of the smallest class divided by that of the largest, above 0 and at most 1, for
    /// two classes or more. A class that is already within the ratio is left as it is.
    Ratio(f64),
    /// The final number of rows of each class named. The others are left as they are.
    Counts(Vec<(L, usize)>),
    /// The final share of every class, reached with as few rows added, or removed, as possible.
    Prevalence(Prevalence<L>),
    /// What the size of each class named is multiplied by: 1 or more when oversampling, at most 1
    /// when undersampling. The others are left as they are.
    Multipliers(Vec<(L, f64)>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Resizing {
    Over,
    Under,
}

/// A target with a value for each class, in the order of the sorted classes.
enum ResolvedTarget {
    Ratio(f64),
    Counts(Vec<Option<usize>>),
    Shares(Vec<Option<f64>>),
    Multipliers(Vec<Option<f64>>),
}

impl<L: Label> Target<L> {
    /// Each class's size after oversampling. None is below its present size, and the total fits in
    /// `isize`.
    pub(super) fn over(&self, classes: &[L], counts: &[usize]) -> Result<Vec<usize>> {
        self.sizes(classes, counts, Resizing::Over)
    }

    /// Each class's size after undersampling: from 1 to its present size.
    pub(super) fn under(&self, classes: &[L], counts: &[usize]) -> Result<Vec<usize>> {
        self.sizes(classes, counts, Resizing::Under)
    }

    fn sizes(&self, classes: &[L], counts: &[usize], direction: Resizing) -> Result<Vec<usize>> {
        let resolved = match self {
            Self::Balance => ResolvedTarget::Ratio(1.0),
            Self::Ratio(ratio) => ResolvedTarget::Ratio(*ratio),
            Self::Counts(stated) => ResolvedTarget::Counts(by_class(classes, stated)?),
            Self::Multipliers(stated) => ResolvedTarget::Multipliers(by_class(classes, stated)?),
            Self::Prevalence(prevalence) => {
                let mut shares = vec![None; classes.len()];
                for (class, share) in prevalence.iter().filter(|&(_, share)| share > 0.0) {
                    shares[label::require("target", classes, class)?] = Some(share);
                }
                ResolvedTarget::Shares(shares)
            }
        };
        resolved.sizes(counts, &names(classes), direction)
    }
}

/// For each of the sorted `classes`, the value stated for it.
fn by_class<L: Label, T: Copy>(classes: &[L], stated: &[(L, T)]) -> Result<Vec<Option<T>>> {
    let argument = "target";
    if stated.is_empty() {
        let unit = "class";
        return Err(Error::Empty { argument, unit });
    }
    let mut values = vec![None; classes.len()];
    for (class, value) in stated {
        let earlier = values[label::require(argument, classes, class)?].replace(*value);
        if earlier.is_some() {
            let class = name(class);
            return Err(Error::DuplicateClass { argument, class });
        }
    }
    Ok(values)
}

impl ResolvedTarget {
    fn sizes(
        self,
        counts: &[usize],
        names: ClassNames<'_>,
        direction: Resizing,
    ) -> Result<Vec<usize>> {
        let sizes = match self {
            Self::Ratio(ratio) => by_ratio(counts, ratio, direction)?,
            Self::Counts(stated) => {
                let pairs = stated.iter().zip(counts);
                pairs.map(|(size, &count)| size.unwrap_or(count)).collect()
            }
            Self::Shares(shares) => by_shares(counts, names, &shares, direction)?,
            Self::Multipliers(stated) => by_multipliers(counts, names, &stated)?,
        };
        for (class, (&size, &target)) in counts.iter().zip(&sizes).enumerate() {
            let remedy = match direction {
                Resizing::Over if target < size => {
                    "an oversampler only adds rows, so ask for more or chain it with an undersampler"
                }
                Resizing::Under if target > size => {
                    "an undersampler only removes rows, so ask for fewer or chain it with an \
                     oversampler"
                }
                _ if target == 0 => return Err(emptied(names(class))),
                _ => continue,
            };
            return Err(Error::UnreachableTarget {
                class: names(class),
                size,
                target,
                remedy,
            });
        }
        let total = sizes.iter().fold(0, |sum, size| size.saturating_add(sum));
        if direction == Resizing::Over && isize::try_from(total).is_err() {
            return Err(Error::TooLarge {
                what: "the resampled rows",
                elements: total,
            });
        }
        Ok(sizes)
    }
}

fn by_ratio(counts: &[usize], ratio: f64, direction: Resizing) -> Result<Vec<usize>> {
    if !(ratio > 0.0 && ratio <= 1.0) {
        let expected = "a ratio above 0 and at most 1 (the smaller class over the larger)";
        return Err(Error::parameter("target", ratio, expected));
    }
    if counts.len() < 2 {
        return Err(Error::ClassCount {
            argument: "y",
            found: counts.len(),
            expected: "2 or more, to balance one against another",
        });
    }
    let counts = counts.iter().copied();
    Ok(match direction {
        Resizing::Over => {
            let least = nearest(counts.clone().fold(0, usize::max) as f64 * ratio);
            counts.map(|count| count.max(least)).collect()
        }
        Resizing::Under => {
            let most = nearest(counts.clone().fold(usize::MAX, usize::min) as f64 / ratio);
            counts.map(|count| count.min(most)).collect()
        }
    })
}

fn by_multipliers(
    counts: &[usize],
    names: ClassNames<'_>,
    stated: &[Option<f64>],
) -> Result<Vec<usize>> {
    let size = |class: usize| match stated[class] {
        None => Ok(counts[class]),
        Some(times) if times > 0.0 && times.is_finite() => {
            Ok(nearest(counts[class] as f64 * times))
        }
        Some(times) => Err(Error::class_parameter(
            "target",
            &format_args!("{}", names(class)),
            times,
            "a finite multiplier above 0",
        )),
    };
    (0..counts.len()).map(size).collect()
}

fn by_shares(
    counts: &[usize],
    names: ClassNames<'_>,
    shares: &[Option<f64>],
    direction: Resizing,
) -> Result<Vec<usize>> {
    let share = |class: usize| shares[class].ok_or_else(|| emptied(names(class)));
    let shares: Vec<f64> = (0..counts.len()).map(share).collect::<Result<_>>()?;
    // The total at which each class would keep its size. The largest, or when undersampling the
    // smallest, is the one to use.
    let totals = counts.iter().zip(&shares);
    let totals = totals.map(|(&count, share)| count as f64 / share);
    let total = match direction {
        Resizing::Over => totals.fold(0.0, f64::max),
        Resizing::Under => totals.fold(f64::INFINITY, f64::min),
    };
    Ok(shares.iter().map(|share| nearest(total * share)).collect())
}

fn emptied(class: String) -> Error {
    Error::ClassEmptied {
        class,
        remedy: "give it at least one row in the target, or remove its rows first",
    }
}

/// The nearest count, saturating. A half that rounding error has lowered, as in 0.29 × 50, goes up.
fn nearest(size: f64) -> usize {
    (size + (4.0 * f64::EPSILON * size).min(0.25)).round() as usize
}

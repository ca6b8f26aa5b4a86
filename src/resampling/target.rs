//! The class sizes that a sampler aims for.

use super::input::Labels;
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
    /// The smallest class over the largest, above 0 and at most 1, for two classes or more. A
    /// class that is already within the ratio is left as it is.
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
enum Direction {
    Over,
    Under,
}

impl<L: Label> Target<L> {
    /// Each class's size after oversampling. None is below its present size, and the total fits.
    pub(super) fn over(&self, labels: &Labels<L>) -> Result<Vec<usize>> {
        let sizes = self.sizes(labels, Direction::Over)?;
        let total = sizes.iter().fold(0, |sum, size| size.saturating_add(sum));
        if isize::try_from(total).is_err() {
            return Err(Error::TooLarge {
                what: "the resampled rows",
                elements: total,
            });
        }
        Ok(sizes)
    }

    /// Each class's size after undersampling: from 1 to its present size.
    pub(super) fn under(&self, labels: &Labels<L>) -> Result<Vec<usize>> {
        self.sizes(labels, Direction::Under)
    }

    fn sizes(&self, labels: &Labels<L>, direction: Direction) -> Result<Vec<usize>> {
        let sizes = match self {
            Self::Balance => by_ratio(labels, 1.0, direction)?,
            Self::Ratio(ratio) => by_ratio(labels, *ratio, direction)?,
            Self::Counts(counts) => by_class(labels, counts, |_, count| Ok(count))?,
            Self::Prevalence(prevalence) => by_shares(labels, prevalence, direction)?,
            Self::Multipliers(multipliers) => by_class(labels, multipliers, |class, times| {
                if times > 0.0 && times.is_finite() {
                    return Ok(nearest(labels.counts[class] as f64 * times));
                }
                let (class, expected) = (&labels.classes[class], "a finite multiplier above 0");
                Err(Error::class_parameter("target", class, times, expected))
            })?,
        };
        for (class, (&size, &target)) in labels.counts.iter().zip(&sizes).enumerate() {
            let remedy = match direction {
                Direction::Over if target < size => {
                    "an oversampler only adds rows, so ask for more or chain it with an undersampler"
                }
                Direction::Under if target > size => {
                    "an undersampler only removes rows, so ask for fewer or chain it with an \
                     oversampler"
                }
                _ if target == 0 => return Err(emptied(labels, class)),
                _ => continue,
            };
            return Err(Error::UnreachableTarget {
                class: labels.name(class),
                size,
                target,
                remedy,
            });
        }
        Ok(sizes)
    }
}

fn by_ratio<L: Label>(labels: &Labels<L>, ratio: f64, direction: Direction) -> Result<Vec<usize>> {
    if !(ratio > 0.0 && ratio <= 1.0) {
        let expected = "a ratio above 0 and at most 1 (the smaller class over the larger)";
        return Err(Error::parameter("target", ratio, expected));
    }
    if labels.classes.len() < 2 {
        return Err(Error::ClassCount {
            argument: "y",
            found: labels.classes.len(),
            expected: "2 or more, to balance one against another",
        });
    }
    let counts = labels.counts.iter().copied();
    Ok(match direction {
        Direction::Over => {
            let least = nearest(counts.clone().fold(0, usize::max) as f64 * ratio);
            counts.map(|count| count.max(least)).collect()
        }
        Direction::Under => {
            let most = nearest(counts.clone().fold(usize::MAX, usize::min) as f64 / ratio);
            counts.map(|count| count.min(most)).collect()
        }
    })
}

fn by_class<L: Label, T: Copy>(
    labels: &Labels<L>,
    stated: &[(L, T)],
    size: impl Fn(usize, T) -> Result<usize>,
) -> Result<Vec<usize>> {
    let (named, values) = label::sorted_pairs("target", stated.iter().cloned())?;
    let mut sizes = labels.counts.clone();
    for (class, value) in named.iter().zip(values) {
        let class = label::require("target", &labels.classes, class)?;
        sizes[class] = size(class, value)?;
    }
    Ok(sizes)
}

fn by_shares<L: Label>(
    labels: &Labels<L>,
    prevalence: &Prevalence<L>,
    direction: Direction,
) -> Result<Vec<usize>> {
    for (class, _) in prevalence.iter().filter(|&(_, share)| share > 0.0) {
        label::require("target", &labels.classes, class)?;
    }
    let share = |(class, label)| match prevalence.get(label) {
        Some(share) if share > 0.0 => Ok(share),
        _ => Err(emptied(labels, class)),
    };
    let classes = labels.classes.iter().enumerate();
    let shares: Vec<f64> = classes.map(share).collect::<Result<_>>()?;
    // The total at which each class would keep its size. The extreme one binds.
    let totals = labels.counts.iter().zip(&shares);
    let totals = totals.map(|(&count, share)| count as f64 / share);
    let total = match direction {
        Direction::Over => totals.fold(0.0, f64::max),
        Direction::Under => totals.fold(f64::INFINITY, f64::min),
    };
    Ok(shares.iter().map(|share| nearest(total * share)).collect())
}

fn emptied<L: Label>(labels: &Labels<L>, class: usize) -> Error {
    Error::ClassEmptied {
        class: labels.name(class),
        remedy: "give it at least one row in the target, or take its rows out first",
    }
}

/// The nearest count, saturating. A half that rounding error has lowered, as in 0.29 × 50, goes up.
fn nearest(size: f64) -> usize {
    (size + (4.0 * f64::EPSILON * size).min(0.25)).round() as usize
}

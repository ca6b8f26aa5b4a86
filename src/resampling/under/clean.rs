//! The classes that a cleaner may remove rows from.

use crate::base::label;
use crate::{Error, Label, Result};

/// The classes that a cleaner may remove rows from. The others are *protected*: they keep every
/// row, and still count as neighbours.
///
/// ```
/// use counterweight::ndarray::array;
/// use counterweight::resampling::{Clean, Resample, TomekLinks};
///
/// let x = array![[0.0], [1.0], [5.0], [5.1], [9.0]];
/// let y = ["ok", "ok", "ok", "fraud", "fraud"];
/// let left = |clean| TomekLinks::new().clean(clean).resample(&x, &y, 0);
///
/// assert_eq!(left(Clean::Common)?.x(), array![[0.0], [1.0], [5.1], [9.0]]);
/// assert_eq!(left(Clean::Only(vec!["fraud"]))?.x(), array![[0.0], [1.0], [5.0], [9.0]]);
/// assert_eq!(left(Clean::All)?.x(), array![[0.0], [1.0], [9.0]]);
/// # Ok::<(), counterweight::Error>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub enum Clean<L: Label> {
    /// The classes of at least the mean size, so that every minority class keeps all its rows. With
    /// two classes this is the majority class. If all sizes are equal, as after balancing with
    /// SMOTE, it is every class.
    #[default]
    Common,
    /// Every class but those of the smallest size. If all sizes are equal, as after balancing with
    /// SMOTE, every class. (If several classes tie for smallest, imbalanced-learn protects only
    /// one.)
    AllButSmallest,
    /// Every class.
    All,
    /// Every class of the largest size.
    Largest,
    /// The classes named.
    Only(Vec<L>),
    /// Every class but those named.
    Except(Vec<L>),
}

impl<L: Label> Clean<L> {
    /// For each class, whether it is cleaned.
    pub(super) fn resolve(&self, classes: &[L], counts: &[usize]) -> Result<Vec<bool>> {
        if counts.len() < 2 {
            return Err(Error::ClassCount {
                argument: "y",
                found: counts.len(),
                expected: "2 or more, to clean one against another",
            });
        }
        Ok(match self {
            Self::Common => {
                let mean = counts.iter().sum::<usize>().div_ceil(counts.len());
                counts.iter().map(|&size| size >= mean).collect()
            }
            Self::AllButSmallest => {
                by_size(counts, |size, least, most| size > least || size == most)
            }
            Self::All => vec![true; counts.len()],
            Self::Largest => by_size(counts, |size, _, most| size == most),
            Self::Only(named) => by_name(classes, named, true)?,
            Self::Except(named) => by_name(classes, named, false)?,
        })
    }
}

/// `is_cleaned` is given a class's size, the smallest and the largest.
fn by_size(counts: &[usize], is_cleaned: fn(usize, usize, usize) -> bool) -> Vec<bool> {
    let least = counts.iter().copied().fold(usize::MAX, usize::min);
    let most = counts.iter().copied().fold(0, usize::max);
    counts
        .iter()
        .map(|&size| is_cleaned(size, least, most))
        .collect()
}

fn by_name<L: Label>(classes: &[L], named: &[L], is_cleaned: bool) -> Result<Vec<bool>> {
    let mut cleaned = vec![!is_cleaned; classes.len()];
    for class in named {
        cleaned[label::require("clean", classes, class)?] = is_cleaned;
    }
    Ok(cleaned)
}

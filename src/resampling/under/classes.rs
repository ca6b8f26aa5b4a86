//! The classes that a cleaner may remove rows from.

use crate::base::label;
use crate::resampling::input::Labels;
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
/// assert_eq!(left(Clean::AllButSmallest)?.x(), array![[0.0], [1.0], [5.1], [9.0]]);
/// assert_eq!(left(Clean::Only(vec!["fraud"]))?.x(), array![[0.0], [1.0], [5.0], [9.0]]);
/// assert_eq!(left(Clean::All)?.x(), array![[0.0], [1.0], [9.0]]);
/// # Ok::<(), counterweight::Error>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub enum Clean<L: Label> {
    /// Every class but those of the smallest size. If all sizes are equal, as after balancing with
    /// SMOTE, every class. (Of classes that tie for smallest, imbalanced-learn protects one.)
    #[default]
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
    pub(super) fn resolve(&self, labels: &Labels<L>) -> Result<Vec<bool>> {
        let counts = &labels.counts;
        if counts.len() < 2 {
            return Err(Error::ClassCount {
                argument: "y",
                found: counts.len(),
                expected: "2 or more, to clean one against another",
            });
        }
        let smallest = counts.iter().copied().fold(usize::MAX, usize::min);
        let largest = counts.iter().copied().fold(0, usize::max);
        let by_size =
            |cleaned: &dyn Fn(usize) -> bool| counts.iter().map(|&n| cleaned(n)).collect();
        Ok(match self {
            Self::AllButSmallest => by_size(&|size| size > smallest || size == largest),
            Self::All => by_size(&|_| true),
            Self::Largest => by_size(&|size| size == largest),
            Self::Only(named) => by_name(labels, named, true)?,
            Self::Except(named) => by_name(labels, named, false)?,
        })
    }
}

fn by_name<L: Label>(labels: &Labels<L>, named: &[L], is_cleaned: bool) -> Result<Vec<bool>> {
    let mut cleaned = vec![!is_cleaned; labels.classes.len()];
    for class in named {
        cleaned[label::require("clean", &labels.classes, class)?] = is_cleaned;
    }
    Ok(cleaned)
}

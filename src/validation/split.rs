//! Rows to train on and rows to test on.

use super::structure::Structure;
use crate::base::{input, memory};
use crate::data::{Parts, SelectRows};
use crate::{Error, Result};

/// The part of a row that is never tested.
pub(super) const TRAIN_ONLY: u32 = u32::MAX;

/// The rows to train on and the rows to test on, as plain indices.
///
/// Both lists are ascending and non-empty, and no row is in both. A split that was made by group or
/// by time also knows each row's group or time, so a
/// [pipeline](crate::pipeline::FitOptions::splits) does not treat its rows as independent. Splits
/// are equal if their rows are.
///
/// ```
/// use counterweight::ndarray::array;
/// use counterweight::validation::Split;
///
/// // Train on the past and test on the future.
/// let split = Split::new(vec![0, 1, 2], vec![3])?;
/// let (x_train, x_test) = split.take(&array![[1.0], [2.0], [3.0], [4.0]])?;
/// let (y_train, y_test) = split.take(&["ok", "ok", "fraud", "ok"])?;
/// assert_eq!((x_test, y_test), (array![[4.0]], array!["ok"]));
/// # Ok::<(), counterweight::Error>(())
/// ```
#[derive(Debug, Clone, Eq)]
#[cfg_attr(
    feature = "serde",
    doc = crate::base::stored::note!(),
    derive(serde::Serialize, serde::Deserialize),
    serde(into = "stored::Split", try_from = "stored::Split")
)]
pub struct Split {
    train: Vec<usize>,
    test: Vec<usize>,
    /// It covers every row of both lists.
    pub(crate) structure: Option<Structure>,
}

impl PartialEq for Split {
    fn eq(&self, other: &Self) -> bool {
        (&self.train, &self.test) == (&other.train, &other.test)
    }
}

impl Split {
    /// A split of your own. The rows may come in any order.
    ///
    /// # Errors
    ///
    /// If a part is empty, or a row is listed twice, whether in one part or in both.
    pub fn new(mut train: Vec<usize>, mut test: Vec<usize>) -> Result<Self> {
        let invalid = |argument, row: usize, expected| {
            Err(Error::parameter(
                argument,
                format_args!("a list with row {row}"),
                expected,
            ))
        };
        for (argument, rows) in [("train", &mut train), ("test", &mut test)] {
            input::non_empty(argument, rows.len())?;
            rows.sort_unstable();
            if let Some(pair) = rows.windows(2).find(|pair| pair[0] == pair[1]) {
                return invalid(argument, pair[0], "that row only once");
            }
        }
        match test.iter().find(|row| train.binary_search(row).is_ok()) {
            Some(&row) => invalid("test", row, "no row that is also in `train`"),
            None => Ok(Self {
                train,
                test,
                structure: None,
            }),
        }
    }

    pub(super) fn with(self, structure: &Structure) -> Self {
        Self {
            structure: Some(structure.clone()),
            ..self
        }
    }

    /// Tests on the rows of one part and trains on all others.
    pub(crate) fn holding_out(parts: &[u32], held_out: usize) -> Result<Self> {
        let is_tested = |part: &u32| *part as usize == held_out;
        let tested = parts.iter().filter(|part| is_tested(part)).count();
        // Each row is written to both lists and kept in one, which avoids a branch on a random
        // value. The last write needs one spare place.
        let mut train = memory::filled("the split", parts.len() - tested + 1, 0)?;
        let mut test = memory::filled("the split", tested + 1, 0)?;
        let mut in_test = 0;
        for (row, part) in parts.iter().enumerate() {
            train[row - in_test] = row;
            test[in_test] = row;
            in_test += usize::from(is_tested(part));
        }
        train.pop();
        test.pop();
        Ok(Self {
            train,
            test,
            structure: None,
        })
    }

    /// Checks that there are `splits`, and that they stay within `rows` rows.
    pub(crate) fn check_all(splits: &[Self], rows: usize) -> Result<()> {
        let last_rows = splits.iter().flat_map(|s| [s.train.last(), s.test.last()]);
        match last_rows.flatten().max() {
            None => Err(Error::Empty {
                argument: "splits",
                unit: "split",
            }),
            Some(&row) if row >= rows => {
                let expected = format!("rows below {rows}, so split the same labels");
                let found = format_args!("a list with row {row}");
                Err(Error::parameter("splits", found, expected))
            }
            Some(_) => Ok(()),
        }
    }

    /// The rows to train on, ascending.
    pub fn train(&self) -> &[usize] {
        &self.train
    }

    /// The rows to test on, ascending.
    pub fn test(&self) -> &[usize] {
        &self.test
    }

    /// Copies the training rows and the test rows of an array, a table or sparse rows.
    ///
    /// # Errors
    ///
    /// If the split has a row past the end of `values`.
    pub fn take<'v, T, D, V: SelectRows<'v, T, D>>(
        &self,
        values: V,
    ) -> Result<(V::Owned, V::Owned)> {
        values.select_parts(Parts(&self.train, &self.test))
    }

    /// The rows to train on, then the rows to test on.
    pub fn into_parts(self) -> (Vec<usize>, Vec<usize>) {
        (self.train, self.test)
    }
}

#[cfg(feature = "serde")]
mod stored {
    use super::Structure;
    use crate::base::stored::versioned;
    use crate::{Error, Result};

    versioned! {
        #[versions(1..=2)]
        pub(super) struct Split {
            train: Vec<usize>,
            test: Vec<usize>,
            #[versions(2..)]
            rows: Rows,
        }
    }

    #[derive(serde::Serialize, serde::Deserialize)]
    #[serde(rename_all = "snake_case")]
    enum Rows {
        Groups(Vec<u32>),
        Times(Vec<i64>),
    }

    impl From<super::Split> for Split {
        fn from(
            super::Split {
                train,
                test,
                structure,
            }: super::Split,
        ) -> Self {
            let rows = structure.map(|structure| match structure {
                Structure::Groups(groups) => Rows::Groups(groups.to_vec()),
                Structure::Times(times) => Rows::Times(times.to_vec()),
            });
            Self {
                version: if rows.is_some() { 2 } else { 1 },
                train,
                test,
                rows,
            }
        }
    }

    impl TryFrom<Split> for super::Split {
        type Error = Error;

        fn try_from(stored: Split) -> Result<Self> {
            let split = Self::new(stored.train, stored.test)?;
            let structure = match stored.rows {
                None => return Ok(split),
                Some(Rows::Times(times)) => Structure::Times(times.into()),
                Some(Rows::Groups(groups))
                    if groups.iter().all(|&group| (group as usize) < groups.len()) =>
                {
                    Structure::Groups(groups.into())
                }
                Some(Rows::Groups(_)) => {
                    return Err(Error::parameter(
                        "groups",
                        format_args!("damaged"),
                        "numbers below the number of rows",
                    ));
                }
            };
            Self::check_all(std::slice::from_ref(&split), structure.len())?;
            Ok(split.with(&structure))
        }
    }
}

//! Class labels and their integer codes.

use std::borrow::Borrow;
use std::cmp::Ordering;
use std::fmt::Debug;

use ndarray::ArrayView1;

use super::error::{Error, Result, name};
use super::input::{self, Empty};
use super::weights::Weights;
use super::{encode, order};

/// A class label: an integer, `bool`, string or enum, or anything else with these bounds.
///
/// Classes are listed in the order of `Ord`, unless a list beside a matrix names its columns. An
/// enum needs `#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]`.
pub trait Label: Ord + Clone + Debug + Send + Sync {}

impl<T: Ord + Clone + Debug + Send + Sync> Label for T {}

/// The position of `class` among sorted `classes`.
pub(crate) fn position<L: Borrow<Q>, Q: Ord + ?Sized>(classes: &[L], class: &Q) -> Option<usize> {
    classes
        .binary_search_by(|known| known.borrow().cmp(class))
        .ok()
}

/// The position of `class` among sorted `classes`, which must hold it.
pub(crate) fn require<L: Borrow<Q> + Debug, Q: Ord + Debug + ?Sized>(
    argument: &'static str,
    classes: &[L],
    class: &Q,
) -> Result<usize> {
    position(classes, class).ok_or_else(|| Error::unknown_class(argument, class, classes))
}

/// As [`require`], where `classes` are those that occur in the argument `rows`. If the rows are all
/// of one other class, the error blames the rows and not the name.
pub(crate) fn require_in_rows<L: Borrow<Q> + Debug, Q: Ord + Debug + ?Sized>(
    argument: &'static str,
    (rows, classes): (&'static str, &[L]),
    class: &Q,
) -> Result<usize> {
    if classes.len() == 1 && position(classes, class).is_none() {
        let remedy = "its rows are all of one other class, so include rows of this one";
        return Err(Error::missing_class(rows, class, remedy));
    }
    require(argument, classes, class)
}

/// The position of `positive` among `classes`, which came with `argument` and must be two.
/// `expected` says what to do with more.
pub(crate) fn positive_of_two<L: Borrow<Q> + Debug, Q: Ord + Debug + ?Sized>(
    argument: &'static str,
    classes: &[L],
    positive: &Q,
    expected: &'static str,
) -> Result<usize> {
    if classes.len() == 1 {
        require_in_rows("positive", (argument, classes), positive)?;
    }
    if classes.len() != 2 {
        return Err(Error::ClassCount {
            argument,
            found: classes.len(),
            expected,
        });
    }
    require("positive", classes, positive)
}

/// Sorts a caller's non-empty list of classes with a value each, and returns an error if a class
/// repeats.
pub(crate) fn sorted_pairs<L: Label, T>(
    argument: &'static str,
    pairs: impl IntoIterator<Item = (L, T)>,
) -> Result<(Vec<L>, Vec<T>)> {
    let (mut classes, mut values) = (Vec::new(), Vec::new());
    let mut pairs = pairs.into_iter();
    loop {
        // Checking whenever the list has doubled ends an endless repetition.
        let enough = (2 * classes.len()).max(64);
        while classes.len() < enough
            && let Some((class, value)) = pairs.next()
        {
            classes.push(class);
            values.push(value);
        }
        let compare = |a: usize, b: usize| L::cmp(&classes[a], &classes[b]);
        let sources = distinct_order(argument, classes.len(), &compare, &|at| name(&classes[at]))?;
        if classes.len() < enough {
            order::permute(sources, &mut |a, b| {
                classes.swap(a, b);
                values.swap(a, b);
            });
            return Ok((classes, values));
        }
    }
}

/// The positions of `len` classes in sorted order, or an error if there are none or one repeats.
fn distinct_order(
    argument: &'static str,
    len: usize,
    compare: &dyn Fn(usize, usize) -> Ordering,
    name: &dyn Fn(usize) -> String,
) -> Result<Vec<usize>> {
    if len == 0 {
        return Err(Error::Empty {
            argument,
            unit: "class",
        });
    }
    let mut positions = Vec::from_iter(0..len);
    positions.sort_by(|&a, &b| compare(a, b));
    let repeats = positions
        .windows(2)
        .filter(|pair| compare(pair[0], pair[1]).is_eq());
    match repeats.map(|pair| pair[1]).min() {
        None => Ok(positions),
        Some(at) => Err(Error::DuplicateClass {
            argument,
            class: name(at),
        }),
    }
}

/// Sorts a caller's non-empty list of classes, and returns an error if a class repeats.
pub(crate) fn sorted_classes<L: Label>(
    argument: &'static str,
    classes: impl IntoIterator<Item = L>,
) -> Result<Vec<L>> {
    sorted_pairs(argument, classes.into_iter().map(|class| (class, ()))).map(|(classes, _)| classes)
}

/// As [`sorted_classes`], from classes or references to them. Only for calls in which another
/// argument fixes `L`, which cannot be inferred from these.
pub(crate) fn sorted_copies<L: Label>(
    argument: &'static str,
    classes: impl IntoIterator<Item: Borrow<L>>,
) -> Result<Vec<L>> {
    let copies = classes.into_iter().map(|class| L::clone(class.borrow()));
    sorted_classes(argument, copies)
}

/// Labels as positions in their sorted class list.
#[derive(Debug, Clone)]
pub(crate) struct Encoded<L> {
    pub(crate) classes: Vec<L>,
    /// For each row, the position of its class.
    pub(crate) codes: Vec<u32>,
    /// For each class, its number of rows.
    pub(crate) counts: Vec<usize>,
}

impl<L: Label> Encoded<L> {
    /// Encodes non-empty labels against the classes that occur in them.
    pub(crate) fn new(argument: &'static str, labels: ArrayView1<'_, L>) -> Result<Self> {
        encode::check_rows(labels.len())?;
        Self::of_slice(&input::vector(argument, labels)?)
    }

    /// Encodes at most `u32::MAX` labels, which may be none.
    fn of_slice(labels: &[L]) -> Result<Self> {
        let coding = encode::encode(labels)?;
        Ok(Self {
            classes: cloned(labels, &coding.examples),
            codes: coding.codes,
            counts: coding.counts,
        })
    }

    /// Encodes non-empty labels against sorted `classes`, which must hold every one of them.
    pub(crate) fn with_classes(
        argument: &'static str,
        labels: ArrayView1<'_, L>,
        classes: &[L],
    ) -> Result<Self> {
        Self::among(argument, labels, classes, &Weights::UNIT, Empty::Reject)
    }

    /// Encodes labels against sorted, non-empty `classes`, which must include the label of every
    /// row with weight. Any other label is padding, and is coded and counted as the first class.
    pub(crate) fn among(
        argument: &'static str,
        labels: ArrayView1<'_, L>,
        classes: &[L],
        weights: &Weights<'_>,
        empty: Empty,
    ) -> Result<Self> {
        empty.check(argument, labels.len())?;
        encode::check_rows(labels.len())?;
        let mut found = Self::of_slice(&input::contiguous(labels)?)?;
        let mut positions = Vec::with_capacity(found.classes.len());
        for class in &found.classes {
            positions.push(position(classes, class));
        }
        if let Some(at) = first_unknown(&found.codes, &positions, weights) {
            return Err(Error::unknown_class(argument, &found.classes[at], classes));
        }
        Ok(Self {
            counts: recode(&mut found.codes, &found.counts, &positions, classes.len()),
            classes: classes.to_vec(),
            codes: found.codes,
        })
    }

    /// The rows of each class, ascending.
    pub(crate) fn rows_by_class(&self) -> Vec<Vec<usize>> {
        rows_by_class(&self.codes, &self.counts)
    }

    /// The total weight of each class.
    pub(crate) fn masses(&self, weights: &Weights<'_>) -> Vec<f64> {
        masses(&self.codes, &self.counts, weights)
    }
}

fn rows_by_class(codes: &[u32], counts: &[usize]) -> Vec<Vec<usize>> {
    let mut rows = Vec::from_iter(counts.iter().map(|&count| Vec::with_capacity(count)));
    for (row, &code) in codes.iter().enumerate() {
        rows[code as usize].push(row);
    }
    rows
}

fn masses(codes: &[u32], counts: &[usize], weights: &Weights<'_>) -> Vec<f64> {
    let Some(weights) = weights.values() else {
        return counts.iter().map(|&count| count as f64).collect();
    };
    let mut masses = vec![0.0; counts.len()];
    for (&code, weight) in codes.iter().zip(weights) {
        masses[code as usize] += weight;
    }
    masses
}

/// The classes of one chunk of labels in no particular order, and each row's position among them.
pub(crate) fn numbered<L: Label>(labels: &[L]) -> Result<(Vec<L>, Vec<u32>)> {
    let (examples, codes) = encode::number(labels)?;
    Ok((cloned(labels, &examples), codes))
}

fn cloned<L: Label>(labels: &[L], rows: &[u32]) -> Vec<L> {
    let mut classes = Vec::with_capacity(rows.len());
    for &row in rows {
        classes.push(labels[row as usize].clone());
    }
    classes
}

/// The first class that has weight and no position.
fn first_unknown(codes: &[u32], positions: &[Option<usize>], weights: &Weights) -> Option<usize> {
    if !positions.contains(&None) {
        return None;
    }
    let weighted = (0..codes.len()).filter(|&row| weights.get(row) > 0.0);
    let classes = weighted.map(|row| codes[row] as usize);
    classes.filter(|&class| positions[class].is_none()).min()
}

/// Moves each code to its position among `classes` classes, and gives their counts.
fn recode(
    codes: &mut [u32],
    counts: &[usize],
    positions: &[Option<usize>],
    classes: usize,
) -> Vec<usize> {
    let positions: Vec<u32> = positions.iter().map(|at| at.unwrap_or(0) as u32).collect();
    for code in codes {
        *code = positions[*code as usize];
    }
    let mut moved = vec![0; classes];
    for (&position, count) in positions.iter().zip(counts) {
        moved[position as usize] += count;
    }
    moved
}

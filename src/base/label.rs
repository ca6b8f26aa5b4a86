//! Class labels and their integer codes.

use std::borrow::Borrow;
use std::collections::BTreeMap;
use std::fmt::Debug;

use ndarray::ArrayView1;

use super::encode;
use super::error::{Error, Result, name};
use super::input::{self, Empty};
use super::sides::Sides;
use super::weights::Weights;

/// A class label: an integer, `bool`, string or enum, or anything else with these bounds.
///
/// Classes are always listed in the order of `Ord`, and probability columns follow that order. An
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

/// The position of `positive` among `classes`, which came with `argument` and must be two.
/// `expected` says what to do with more.
pub(crate) fn positive_of_two<L: Borrow<Q> + Debug, Q: Ord + Debug + ?Sized>(
    argument: &'static str,
    classes: &[L],
    positive: &Q,
    expected: &'static str,
) -> Result<usize> {
    if classes.len() != 2 {
        return Err(Error::ClassCount {
            argument,
            found: classes.len(),
            expected,
        });
    }
    require("positive", classes, positive)
}

/// Sorts a caller's non-empty list of classes with a value each, refusing a repeated class.
pub(crate) fn sorted_pairs<L: Label, T>(
    argument: &'static str,
    pairs: impl IntoIterator<Item = (L, T)>,
) -> Result<(Vec<L>, Vec<T>)> {
    // Checking as the pairs arrive also ends an endless repetition.
    let mut sorted = BTreeMap::new();
    for (class, value) in pairs {
        if sorted.contains_key(&class) {
            return Err(Error::DuplicateClass {
                argument,
                class: name(&class),
            });
        }
        sorted.insert(class, value);
    }
    if sorted.is_empty() {
        return Err(Error::Empty {
            argument,
            unit: "class",
        });
    }
    Ok(sorted.into_iter().unzip())
}

/// Sorts a caller's non-empty list of classes, refusing a repeated one.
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

/// Labels that are looked up side by side.
const BLOCK: usize = 4;

/// Numbers labels in order of first appearance.
#[derive(Debug)]
pub(crate) struct Interner<'a, L> {
    labels: Vec<&'a L>,
    /// The first labels, sorted: a branch-free binary search beats a tree on few classes.
    few: Vec<(&'a L, u32)>,
    rest: BTreeMap<&'a L, u32>,
}

impl<'a, L: Ord + Clone> Interner<'a, L> {
    const FEW: usize = 256;

    pub(crate) fn new() -> Self {
        Self {
            labels: Vec::new(),
            few: Vec::new(),
            rest: BTreeMap::new(),
        }
    }

    /// Writes the code of each label.
    pub(crate) fn encode(&mut self, labels: &'a [L], codes: &mut [u32]) {
        let mut done = 0;
        while done < labels.len() && self.few.len() <= 16 {
            let (rest, out) = (&labels[done..], &mut codes[done..]);
            done += match self.few.len() {
                0 => 0,
                1..=2 => self.encode_known::<2>(rest, out),
                3..=4 => self.encode_known::<4>(rest, out),
                5..=8 => self.encode_known::<8>(rest, out),
                _ => self.encode_known::<16>(rest, out),
            };
            for label in labels[done..].iter().take(BLOCK) {
                codes[done] = self.code(label);
                done += 1;
            }
        }
        for (code, label) in codes[done..].iter_mut().zip(&labels[done..]) {
            *code = self.code(label);
        }
    }

    /// Encodes whole blocks up to the first with a new label, and returns how many labels that is.
    ///
    /// A table of `N` labels by value, `N` a power of two, lets a search unroll into a few compares
    /// with no branch, pointer or bounds check. The searches of a block overlap their waits.
    fn encode_known<const N: usize>(&self, labels: &[L], codes: &mut [u32]) -> usize {
        let entry = |at: usize| self.few[at.min(self.few.len() - 1)];
        let known: [L; N] = std::array::from_fn(|at| entry(at).0.clone());
        let known_codes: [u32; N] = std::array::from_fn(|at| entry(at).1);
        let mut done = 0;
        let (blocks, _) = labels.as_chunks::<BLOCK>();
        for (labels, codes) in blocks.iter().zip(codes.as_chunks_mut::<BLOCK>().0) {
            let mut at = [0; BLOCK];
            for level in (0..N.ilog2()).rev() {
                for (at, label) in at.iter_mut().zip(labels) {
                    let next = *at + (1 << level);
                    *at = std::hint::select_unpredictable(known[next] <= *label, next, *at);
                }
            }
            if at
                .iter()
                .zip(labels)
                .any(|(&at, label)| known[at] != *label)
            {
                break;
            }
            *codes = at.map(|at| known_codes[at]);
            done += BLOCK;
        }
        done
    }

    #[inline]
    fn code(&mut self, label: &'a L) -> u32 {
        match self.few.binary_search_by(|(known, _)| (*known).cmp(label)) {
            Ok(at) => self.few[at].1,
            Err(at) => self.uncommon_code(label, at),
        }
    }

    #[cold]
    fn uncommon_code(&mut self, label: &'a L, at: usize) -> u32 {
        let next = self.labels.len() as u32;
        let code = if self.few.len() < Self::FEW {
            self.few.insert(at, (label, next));
            next
        } else {
            *self.rest.entry(label).or_insert(next)
        };
        if code == next {
            self.labels.push(label);
        }
        code
    }

    /// The labels seen, by code.
    pub(crate) fn into_labels(self) -> Vec<&'a L> {
        self.labels
    }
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

    fn of_slice(labels: &[L]) -> Result<Self> {
        let coding = encode::encode(labels)?;
        let classes = coding
            .examples
            .iter()
            .map(|&row| labels[row as usize].clone());
        Ok(Self {
            classes: classes.collect(),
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
        Self::among(argument, labels, classes, &Weights::UNIT, Empty::Refuse)
    }

    /// Encodes labels against sorted, non-empty `classes`, which must hold that of every row with
    /// weight. Any other label is padding, and is coded and counted as the first class.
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
        let positions = found.classes.iter().map(|class| position(classes, class));
        let positions: Vec<_> = positions.collect();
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
        let mut rows: Vec<_> = self
            .counts
            .iter()
            .map(|&count| Vec::with_capacity(count))
            .collect();
        for (row, &code) in self.codes.iter().enumerate() {
            rows[code as usize].push(row);
        }
        rows
    }

    /// The total weight of each class.
    pub(crate) fn masses(&self, weights: &Weights<'_>) -> Vec<f64> {
        let Some(weights) = weights.values() else {
            return self.counts.iter().map(|&count| count as f64).collect();
        };
        let mut masses = vec![0.0; self.classes.len()];
        for (&code, weight) in self.codes.iter().zip(weights) {
            masses[code as usize] += weight;
        }
        masses
    }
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

/// For each of the non-empty labels, whether it is `positive`. The class need not occur.
pub(crate) fn positives<L: Label + Borrow<Q>, Q: Ord + ?Sized>(
    argument: &'static str,
    labels: ArrayView1<'_, L>,
    positive: &Q,
) -> Result<Vec<bool>> {
    Sides::new(argument, labels, positive, Empty::Refuse).map(|sides| sides.is_positive)
}

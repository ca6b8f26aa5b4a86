//! Splits the rows of a run into *parts*, each with a training side and a test side. Duplicate rows
//! stay on the same side.

use super::{counts, structured};
use crate::base::{memory, seed};
use crate::metrics::{Guarantee, GuaranteedRate};
use crate::validation::{Split, StratifiedKFold, StratifiedSplit, Structure};
use crate::{Error, Result};

const FOLDS: usize = 5;
/// The share of the rows that a guarantee is set on, unless it needs more.
const HELD_OUT: f64 = 1.0 / 3.0;
/// The most cells that counted rows are repeated to: 2 GB of them.
const MOST_REPEATED_CELLS: usize = 250_000_000;
/// What a row's label and indices take, in cells.
const CELLS_BESIDE_A_ROW: usize = 4;

/// Input rows to train on and input rows to score.
#[derive(Debug, Clone)]
pub(crate) struct Part {
    pub(crate) train: FoldRows,
    /// Only the first of each set of duplicate rows, which stands for the set. None has a duplicate
    /// in `train`.
    pub(crate) test: FoldRows,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct FoldRows {
    /// Ascending.
    pub(crate) rows: Vec<usize>,
    /// Where the weights are counts, how many cases of each row are on this side.
    pub(crate) counts: Option<Vec<f64>>,
}

/// The number of cases outside the largest class, on both sides of the part that has the most.
pub(crate) fn rare_cases(parts: &[Part], codes: &[u32]) -> f64 {
    let each = parts
        .iter()
        .map(|part| part.train.rare(codes) + part.test.rare(codes));
    each.fold(0.0, f64::max)
}

/// The parts to use for early stopping: taken from the end, among those that train on all
/// `classes`, until enough rare cases are held out. `None` if no rare case is held out.
fn to_stop_on(mut parts: Vec<Part>, codes: &[u32], classes: usize) -> Option<Vec<Part>> {
    const ENOUGH: f64 = 500.0;
    parts.retain(|part| {
        let present = part
            .train
            .sizes(codes)
            .into_iter()
            .filter(|&size| size > 0.0);
        present.count() == classes && !part.test.rows.is_empty()
    });
    let (mut held_out, mut kept) = (0.0, Vec::new());
    while let Some(part) = parts
        .pop()
        .filter(|_| held_out < ENOUGH && (kept.len() < FOLDS || held_out == 0.0))
    {
        held_out += part.test.rare(codes);
        kept.push(part);
    }
    (held_out > 0.0).then_some(kept)
}

/// The `values` of these `rows`, at their positions among `len` input rows. The others get 0.
pub(crate) fn by_input_row(rows: &[usize], values: &[f64], len: usize) -> Vec<f64> {
    let mut all = vec![0.0; len];
    (rows.iter().zip(values)).for_each(|(&row, &value)| all[row] = value);
    all
}

impl FoldRows {
    /// The cases outside the largest class.
    fn rare(&self, codes: &[u32]) -> f64 {
        let sizes = self.sizes(codes);
        sizes.iter().sum::<f64>() - sizes.iter().copied().fold(0.0, f64::max)
    }

    /// All cases of these rows.
    pub(crate) fn whole(rows: Vec<usize>, counts: Option<&[f64]>) -> Self {
        let counts = counts.map(|all| rows.iter().map(|&row| all[row]).collect());
        Self { rows, counts }
    }

    /// Each row repeated once for each of its cases, for a step that does not read weights.
    pub(crate) fn repeated(&self, columns: usize) -> Result<Self> {
        let cases = |at: usize| self.counts.as_ref().map_or(1, |counts| counts[at] as usize);
        let total = (0..self.rows.len())
            .map(cases)
            .fold(0, usize::saturating_add);
        if total.saturating_mul(columns + CELLS_BESIDE_A_ROW) > MOST_REPEATED_CELLS {
            let found = format_args!("counts of {total} rows");
            let expected =
                "fewer for a sampler or bags, which need the rows repeated (class weights do not)";
            return Err(Error::parameter("weights", found, expected));
        }
        let mut rows = memory::with_capacity("the repeated rows", total)?;
        for (at, &row) in self.rows.iter().enumerate() {
            rows.extend(std::iter::repeat_n(row, cases(at)));
        }
        Ok(Self { rows, counts: None })
    }

    /// The cases of each class.
    pub(crate) fn sizes(&self, codes: &[u32]) -> Vec<f64> {
        let mut sizes = vec![0.0; codes.iter().max().map_or(0, |&code| code as usize + 1)];
        for (at, &row) in self.rows.iter().enumerate() {
            sizes[codes[row] as usize] += self.counts.as_ref().map_or(1.0, |counts| counts[at]);
        }
        sizes
    }
}

/// Makes the parts of one run, from the user's splits or at random.
#[derive(Debug)]
pub(crate) struct Splitter<'a> {
    given: Option<&'a [Split]>,
    structure: Option<&'a Structure>,
    codes: &'a [u32],
    /// For each row, the first row that it is a duplicate of, or else itself.
    originals: &'a [usize],
    /// The rows that take part, ascending.
    rows: Vec<usize>,
    /// The cases that each input row has left, if the weights are counts.
    counts: Option<Vec<f64>>,
    seed: u64,
}

impl<'a> Splitter<'a> {
    pub(crate) fn new(
        (given, structure): (Option<&'a [Split]>, Option<&'a Structure>),
        codes: &'a [u32],
        originals: &'a [usize],
        FoldRows { rows, counts }: FoldRows,
        seed: u64,
    ) -> Self {
        let counts = counts.map(|counts| by_input_row(&rows, &counts, codes.len()));
        Self {
            given,
            structure,
            codes,
            originals,
            rows,
            counts,
            seed,
        }
    }

    /// The parts to cross-fit on. Each has test rows.
    pub(crate) fn folds(&self) -> Result<Vec<Part>> {
        let made = match (self.given, self.structure) {
            (None, Some(structure)) => Some(structured::folds(
                structure,
                (&self.rows, self.codes),
                FOLDS,
                seed::derive(self.seed, &[0]),
            )?),
            _ => None,
        };
        if let Some(splits) = self.given.or(made.as_deref()) {
            let parts = splits.iter().map(|split| self.given_part(split));
            return Ok(parts.filter(|part| !part.test.rows.is_empty()).collect());
        }
        let (rows, codes) = self.distinct();
        // With two classes, every fold then tests both.
        let mut sizes = self.whole(rows.clone()).sizes(self.codes);
        sizes.sort_unstable_by(f64::total_cmp);
        let rare = sizes.iter().rev().nth(1).map_or(0, |&size| size as usize);
        let (folds, seed) = (rare.clamp(2, FOLDS), seed::derive(self.seed, &[0]));
        if let Some(parts) = self.dealt(&codes, (folds, 1.0 / folds as f64), seed) {
            return Ok(parts);
        }
        let splitter = StratifiedKFold::new()
            .folds(folds)
            .train_on_singletons(true);
        let splits = splitter.split(&codes, seed)?;
        Ok(splits
            .iter()
            .map(|split| self.holding_out(split, &rows))
            .collect())
    }

    /// The folds to use for early stopping, or `None` if no rare case can be held out.
    pub(crate) fn stopping_parts(&self, classes: usize) -> Option<Vec<Part>> {
        to_stop_on(self.folds().ok()?, self.codes, classes)
    }

    /// The part that `guarantees` are set on, each with the code of its positive class. `name` can
    /// add that class to an error.
    pub(crate) fn holdout(
        &self,
        guarantees: &[(Guarantee, usize)],
        name: &dyn Fn(usize, Error) -> Error,
    ) -> Result<Part> {
        let (mut classes, mut needs) = (Vec::new(), Vec::new());
        for &(guarantee, positive) in guarantees {
            needs.push(guarantee.rows_needed()?);
            classes.push(if guarantee.rate == GuaranteedRate::FalsePositiveRate {
                1 - positive
            } else {
                positive
            });
        }
        if let Some(last) = self.given.and_then(<[Split]>::last) {
            return Ok(self.given_part(last));
        }
        let seed = seed::derive(self.seed, &[1]);
        if let Some(structure) = self.structure {
            let needed = needs.iter().copied().max().unwrap_or(0);
            return Ok(self.given_part(&structured::holdout(
                structure,
                (&self.rows, self.codes),
                (&classes, needed),
                seed,
            )?));
        }
        let (rows, codes) = self.distinct();
        let (sizes, mut share) = (self.whole(rows.clone()).sizes(self.codes), HELD_OUT);
        for ((&(guarantee, positive), class), needed) in guarantees.iter().zip(classes).zip(needs) {
            let found = sizes[class] as usize;
            if found / 2 < needed {
                let rows = match class == positive {
                    true => "distinct positive rows, to hold out half",
                    false => "distinct negative rows, to hold out half",
                };
                let (promise, needed) = (guarantee.to_string(), needed.saturating_mul(2));
                return Err(name(
                    positive,
                    Error::TooFewRows {
                        promise,
                        rows,
                        found,
                        needed,
                    },
                ));
            }
            // Precision is the hardest to prove, as one sample must do for every threshold. Recall
            // floors on several classes compete for the same rows.
            let is_hard = guarantee.rate == GuaranteedRate::Precision || guarantees.len() > 1;
            share = share
                .max((needed as f64 + 0.25) / found as f64)
                .max(if is_hard { 0.5 } else { 0.0 });
        }
        if let Some(mut parts) = self.dealt(&codes, (1, share), seed) {
            return Ok(parts.remove(0));
        }
        let splitter = StratifiedSplit::new()
            .test_share(share)
            .train_on_singletons(true);
        Ok(self.holding_out(&splitter.split(&codes, seed)?, &rows))
    }

    /// Keeps these cases and their duplicates out of all later parts.
    pub(crate) fn set_aside(&mut self, cases: &FoldRows) {
        match (&mut self.counts, &cases.counts) {
            (Some(left), Some(taken)) => {
                (cases.rows.iter().zip(taken)).for_each(|(&row, taken)| left[row] -= taken);
                self.rows.retain(|&row| left[row] > 0.0);
            }
            _ => self.rows = self.all_but(&cases.rows),
        }
    }

    fn whole(&self, rows: Vec<usize>) -> FoldRows {
        FoldRows::whole(rows, self.counts.as_deref())
    }

    /// The originals among the rows, and their classes.
    fn distinct(&self) -> (Vec<usize>, Vec<u32>) {
        let originals = self.rows.iter().filter(|&&row| self.originals[row] == row);
        originals.map(|&row| (row, self.codes[row])).unzip()
    }

    /// The part whose test rows are those of `split`, which indexes into `distinct`.
    fn holding_out(&self, split: &Split, distinct: &[usize]) -> Part {
        let test: Vec<usize> = split.test().iter().map(|&at| distinct[at]).collect();
        Part {
            train: self.whole(self.all_but(&test)),
            test: self.whole(test),
        }
    }

    /// If the weights are counts, parts that [deal](counts::deal) the cases. The rows have these
    /// `codes`.
    fn dealt(&self, codes: &[u32], shares: (usize, f64), seed: u64) -> Option<Vec<Part>> {
        let all = self.whole(self.rows.clone()).counts?;
        let side = |counts: &[f64]| {
            let cases = self.rows.iter().copied().zip(counts.iter().copied());
            let (rows, counts) = cases.filter(|&(_, count)| count > 0.0).unzip();
            FoldRows {
                rows,
                counts: Some(counts),
            }
        };
        let part = |tested: &Vec<f64>| Part {
            train: side(&Vec::from_iter(
                all.iter().zip(tested).map(|(all, tested)| all - tested),
            )),
            test: side(tested),
        };
        Some(
            counts::deal((&all, codes), shares, seed)
                .iter()
                .map(part)
                .collect(),
        )
    }

    /// The rows that are neither these originals nor their duplicates.
    fn all_but(&self, originals: &[usize]) -> Vec<usize> {
        let left_out = self.marked(originals);
        let stays = |row: &usize| !left_out[self.originals[*row]];
        self.rows.iter().copied().filter(stays).collect()
    }

    /// The part for a user's split. If duplicate rows fall on both sides, the side of the first one
    /// keeps them, and the other side drops them.
    fn given_part(&self, split: &Split) -> Part {
        let (in_train, in_test) = (self.marked(split.train()), self.marked(split.test()));
        let mut is_tested = vec![None; self.codes.len()];
        let mut train = Vec::new();
        for &row in (self.rows.iter()).filter(|&&row| in_train[row] || in_test[row]) {
            if !*is_tested[self.originals[row]].get_or_insert(in_test[row]) && in_train[row] {
                train.push(row);
            }
        }
        let test = (0..is_tested.len()).filter(|&row| is_tested[row] == Some(true));
        Part {
            train: self.whole(train),
            test: self.whole(test.collect()),
        }
    }

    fn marked(&self, rows: &[usize]) -> Vec<bool> {
        let mut marks = vec![false; self.codes.len()];
        rows.iter().for_each(|&row| marks[row] = true);
        marks
    }
}

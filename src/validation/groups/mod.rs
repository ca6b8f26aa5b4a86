//! Assigns whole groups to parts, so that each part gets its share of every class.
//!
//! With s(c, p) the share of class c's rows that are in part p, and t(p) the share asked for, the
//! search lowers Σ (s(c, p) − t(p))² / t(p). Every class counts the same, however rare.

mod holdings;
mod rescue;

use ndarray::ArrayView1;

use self::holdings::{GroupClassCount, Holdings};
use super::split::TRAIN_ONLY;
use super::strata::check_enough;
use super::structure::Structure;
use crate::base::error::name;
use crate::base::label::Encoded;
use crate::base::seed::Stream;
use crate::base::{input, memory, order};
use crate::{Error, Label, Result};

/// The rows of each class in each group. Groups and classes are numbered by first row, so names do
/// not matter.
#[derive(Debug)]
pub(super) struct Groups {
    class_names: Vec<String>,
    class_sizes: Vec<usize>,
    group_of_row: Vec<u32>,
    group_count: usize,
    /// The cells of the groups that may be tested, by group and then class.
    cells: Vec<GroupClassCount>,
}

impl Groups {
    pub(super) fn new<L: Label, G: Label>(
        labels: ArrayView1<'_, L>,
        groups: ArrayView1<'_, G>,
        parts: usize,
        train_on_singletons: bool,
    ) -> Result<Self> {
        input::same_length(("groups", groups.len()), ("labels", labels.len()))?;
        let (class_of_row, first_rows) = number_by_first_row("labels", labels)?;
        let (group_of_row, group_starts) = number_by_first_row("groups", groups)?;
        let names = first_rows.iter().map(|&row| name(&labels[row])).collect();
        let groups = (group_of_row, group_starts.len());
        Self::from_numbers((class_of_row, names), groups, parts, train_on_singletons)
    }

    fn from_numbers(
        (class_of_row, class_names): (Vec<u32>, Vec<String>),
        (group_of_row, group_count): (Vec<u32>, usize),
        parts: usize,
        train_on_singletons: bool,
    ) -> Result<Self> {
        let pairs = group_of_row.iter().zip(class_of_row);
        let pairs = pairs.map(|(&group, class)| (u64::from(group), class as usize));
        let mut pairs = memory::collect("the groups", pairs)?;
        order::sort_keys(&mut pairs);
        let mut cells: Vec<GroupClassCount> = pairs
            .chunk_by(|a, b| a == b)
            .map(|run| GroupClassCount {
                group: run[0].0 as u32,
                class: run[0].1 as u32,
                rows: run.len() as u32,
            })
            .collect();

        let mut class_sizes = vec![0; class_names.len()];
        cells
            .iter()
            .for_each(|cell| class_sizes[cell.class as usize] += cell.rows as usize);
        let mut train_only = vec![false; group_count];
        for cell in &cells {
            if cell.rows as usize == class_sizes[cell.class as usize] {
                if !train_on_singletons {
                    return Err(untrained(
                        &class_names[cell.class as usize],
                        "all its rows are in one group, so drop the class or keep that group in \
                         training with `train_on_singletons(true)`",
                    ));
                }
                train_only[cell.group as usize] = true;
            }
        }
        cells.retain(|cell| !train_only[cell.group as usize]);
        let testable = train_only.iter().filter(|&&kept| !kept).count();
        check_enough("groups", testable, "groups", parts)?;
        Ok(Self {
            class_names,
            class_sizes,
            group_of_row,
            group_count,
            cells,
        })
    }

    pub(super) fn structure(&self) -> Structure {
        Structure::Groups(self.group_of_row[..].into())
    }

    /// The part of every row. Each part is to get its share of every class, and the first `tested`
    /// parts must each leave some of every class to train on.
    pub(super) fn assign(
        &self,
        shares: &[f64],
        tested: usize,
        seed: Option<u64>,
    ) -> Result<Vec<u32>> {
        let mut holdings = Holdings::new(&self.class_sizes, shares)?;
        let order = self.largest_first(seed);
        let mut part_of_group = vec![TRAIN_ONLY; self.group_count];
        for group in &order {
            let part = holdings.best_part(group, 0, false, 0);
            holdings.add(group, part);
            part_of_group[group[0].group as usize] = part as u32;
        }
        holdings.improve(&order, &mut part_of_group, 0);
        let is_stranded = |class: usize| {
            (0..tested)
                .any(|part| holdings.held(class as u32, part) as usize == self.class_sizes[class])
        };
        if let Some(class) = (0..self.class_sizes.len()).position(is_stranded) {
            holdings = Holdings::new(&self.class_sizes, shares)?;
            if !rescue::rearrange(&mut holdings, &order, tested, &mut part_of_group) {
                return Err(untrained(
                    &self.class_names[class],
                    "its few groups all fell in one test part, so try more folds or another seed",
                ));
            }
            holdings.improve(&order, &mut part_of_group, tested);
        }
        let parts = self.group_of_row.iter();
        memory::collect("the split", parts.map(|&at| part_of_group[at as usize]))
    }

    /// The groups by their share of the classes. A seed perturbs the sizes, or else groups of
    /// distinct sizes would be assigned the same way in every repeat.
    fn largest_first(&self, seed: Option<u64>) -> Vec<&[GroupClassCount]> {
        let mut stream = seed.map(|seed| Stream::new(seed, &[]));
        let groups: Vec<&[GroupClassCount]> =
            self.cells.chunk_by(|a, b| a.group == b.group).collect();
        let share = |cell: &GroupClassCount| {
            f64::from(cell.rows) / self.class_sizes[cell.class as usize] as f64
        };
        let falling = groups.iter().map(|group| {
            let blur = stream.as_mut().map_or(1.0, |stream| 0.5 + stream.unit());
            !order::float_key(blur * group.iter().map(share).sum::<f64>())
        });
        let mut order: Vec<_> = falling.zip(0..).collect();
        order::sort_keys(&mut order);
        order.into_iter().map(|(_, at)| groups[at]).collect()
    }
}

/// Each row's number, counting distinct values in order of appearance, and each value's first row.
pub(crate) fn number_by_first_row<T: Label>(
    argument: &'static str,
    values: ArrayView1<'_, T>,
) -> Result<(Vec<u32>, Vec<usize>)> {
    let Encoded {
        mut codes, counts, ..
    } = Encoded::new(argument, values)?;
    let mut numbers = vec![None; counts.len()];
    let mut first_rows = Vec::new();
    for (row, code) in codes.iter_mut().enumerate() {
        *code = *numbers[*code as usize].get_or_insert_with(|| {
            first_rows.push(row);
            first_rows.len() as u32 - 1
        });
    }
    Ok((codes, first_rows))
}

fn untrained(class: &str, cause: &'static str) -> Error {
    Error::Undefined {
        quantity: "a split that both trains and tests",
        class: Some(class.to_owned()),
        cause,
    }
}

//! Each method written from its definition, with no regard for speed.

use counterweight::resampling::{Editing, Vote};
use ndarray::Array2;

pub struct Naive<'a> {
    pub x: &'a Array2<f64>,
    pub y: &'a [usize],
    /// The classes that may lose rows.
    pub cleaned: Vec<usize>,
}

fn squared(cells: &[f64], columns: usize, a: usize, b: usize) -> f64 {
    let mut sum = 0.0;
    for column in 0..columns {
        let difference = cells[a * columns + column] - cells[b * columns + column];
        sum += difference * difference;
    }
    sum
}

impl Naive<'_> {
    pub fn all(&self) -> Vec<usize> {
        (0..self.y.len()).collect()
    }

    pub fn of_class(&self, class: usize) -> Vec<usize> {
        keep(&self.all(), |row| self.y[row] == class)
    }

    fn is_cleaned(&self, row: usize) -> bool {
        self.cleaned.contains(&self.y[row])
    }

    fn squared(&self, a: usize, b: usize) -> f64 {
        squared(self.x.as_slice().unwrap(), self.x.ncols(), a, b)
    }

    fn nearest(&self, row: usize, among: &[usize], k: usize) -> Vec<usize> {
        self.nearest_by(shuffled_rank, row, among, k)
    }

    fn nearest_by(
        &self,
        rank: fn(usize) -> usize,
        row: usize,
        among: &[usize],
        k: usize,
    ) -> Vec<usize> {
        let others = among.iter().filter(|&&other| other != row);
        let (cells, columns) = (self.x.as_slice().unwrap(), self.x.ncols());
        let mut best: Vec<(f64, usize, usize)> = Vec::new();
        for &other in others {
            let squared = squared(cells, columns, row, other);
            if best.len() < k || squared <= best[k - 1].0 {
                let found = (squared, rank(other), other);
                best.insert(best.partition_point(|nearer| *nearer < found), found);
            }
        }
        best[..k].iter().map(|found| found.2).collect()
    }

    fn misclassified(&self, row: usize, store: &[usize]) -> bool {
        self.y[self.nearest(row, store, 1)[0]] != self.y[row]
    }

    fn loses(&self, row: usize, voters: &[usize], vote: Vote) -> bool {
        let votes = |like: usize| keep(voters, |v| self.y[v] == self.y[like]).len();
        match vote {
            Vote::Unanimous => votes(row) < voters.len(),
            _ => voters.iter().any(|&voter| votes(voter) > votes(row)),
        }
    }

    pub fn tomek(&self, rows: &[usize]) -> Vec<usize> {
        keep(rows, |row| {
            let other = self.nearest(row, rows, 1)[0];
            let linked = self.y[row] != self.y[other] && self.nearest(other, rows, 1) == [row];
            !(linked && self.is_cleaned(row))
        })
    }

    /// `None` if a pass has too few rows to vote.
    pub fn edited(&self, k: usize, vote: Vote, editing: Editing) -> Option<Vec<usize>> {
        let fewest = if editing == Editing::AllKnn { 1 } else { k };
        let mut rows = self.all();
        while rows.len() > k {
            let left = keep(&rows, |row| {
                let voters = self.nearest(row, &rows, k);
                !(self.is_cleaned(row) && (fewest..=k).any(|n| self.loses(row, &voters[..n], vote)))
            });
            if editing != Editing::Repeated || left == rows {
                return Some(left);
            }
            rows = left;
        }
        None
    }

    pub fn cleaning_rule(&self, k: usize, ratio: f64) -> Option<Vec<usize>> {
        let size = |row: usize| self.of_class(self.y[row]).len() as f64;
        let mut left = self.edited(k, Vote::Majority, Editing::Once)?;
        for row in keep(&self.all(), |row| !self.is_cleaned(row)) {
            let voters = self.nearest(row, &self.all(), k);
            if self.loses(row, &voters, Vote::Majority) {
                let goes = |v| self.is_cleaned(v) && size(v) >= ratio * size(row);
                left.retain(|&other| !(voters.contains(&other) && goes(other)));
            }
        }
        Some(left)
    }

    pub fn condensed(&self, mut store: Vec<usize>) -> Vec<usize> {
        let is_copy =
            |row| !store.contains(&row) && store.iter().any(|&s| self.squared(row, s) == 0.0);
        let places = keep(&self.all(), is_copy);
        let (mut order, mut copies) = (self.all(), places.clone());
        copies.sort_by_key(|&row| shuffled_rank(row));
        for (place, copy) in places.into_iter().zip(copies) {
            order[place] = copy;
        }
        let mut size = 0;
        while store.len() > size {
            size = store.len();
            for &row in &order {
                if !store.contains(&row) && self.misclassified(row, &store) {
                    store.push(row);
                }
            }
        }
        store.sort_unstable();
        store
    }

    pub fn one_sided(&self, store: &[usize]) -> Vec<usize> {
        let joins = |row| store.contains(&row) || self.misclassified(row, store);
        self.tomek(&keep(&self.all(), joins))
    }

    /// Keeps `sizes[class]` rows of each class. `None` if there are too few rare rows.
    pub fn near_miss(&self, k: usize, farthest: bool, sizes: &[usize]) -> Option<Vec<usize>> {
        let counts: Vec<usize> = (0..sizes.len()).map(|c| self.of_class(c).len()).collect();
        let is_rare = |row: usize| Some(&counts[self.y[row]]) == counts.iter().min();
        let score = |row: usize| {
            let rare = keep(&self.all(), |other| other != row && is_rare(other));
            let mut all: Vec<f64> = rare.iter().map(|&r| self.squared(row, r).sqrt()).collect();
            all.sort_by(f64::total_cmp);
            let spare = all.len().checked_sub(k)?;
            let chosen = if farthest { &all[spare..] } else { &all[..k] };
            Some((chosen.iter().sum::<f64>(), row))
        };
        let mut left = Vec::new();
        for (class, &size) in sizes.iter().enumerate() {
            let mut rows = self.of_class(class);
            if size < rows.len() {
                let mut scored: Vec<_> = rows.into_iter().map(score).collect::<Option<_>>()?;
                scored.sort_by(|a, b| a.partial_cmp(b).unwrap());
                rows = scored[..size].iter().map(|pair| pair.1).collect();
            }
            left.extend(rows);
        }
        left.sort_unstable();
        Some(left)
    }

    /// `None` if a cleaned class has too few rows, or none is protected.
    pub fn near_miss_3(&self, k: usize) -> Option<Vec<usize>> {
        let protected = keep(&self.all(), |row| !self.is_cleaned(row));
        let mut left = protected.clone();
        for &class in &self.cleaned {
            let members = self.of_class(class);
            if members.len() < k || protected.is_empty() {
                return None;
            }
            left.extend(
                protected
                    .iter()
                    .flat_map(|&row| self.nearest_by(|row| row, row, &members, k)),
            );
        }
        left.sort_unstable();
        left.dedup();
        Some(left)
    }
}

fn keep(rows: &[usize], wanted: impl Fn(usize) -> bool) -> Vec<usize> {
    rows.iter().copied().filter(|&row| wanted(row)).collect()
}

/// The fixed order that breaks ties across classes. Results depend on it, so it never changes.
fn shuffled_rank(row: usize) -> usize {
    let mut bits = (row as u32).wrapping_add(0x7f4a_7c15);
    for _ in 0..3 {
        bits = bits.wrapping_mul(0x9e37_79b9);
        bits ^= bits >> 15;
    }
    bits as usize
}

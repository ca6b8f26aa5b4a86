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

    /// At least the `k` nearest other rows and their ties, nearest and then earliest first.
    fn ranked(&self, row: usize, among: &[usize], k: usize) -> Vec<(f64, usize)> {
        let (cells, columns) = (self.x.as_slice().unwrap(), self.x.ncols());
        let mut best: Vec<(f64, usize)> = Vec::new();
        for &other in among.iter().filter(|&&other| other != row) {
            let found = (squared(cells, columns, row, other), other);
            if best.len() < k || found.0 <= best[k - 1].0 {
                best.insert(best.partition_point(|nearer| *nearer < found), found);
            }
        }
        best
    }

    /// The `k` nearest, and all that tie with the last of them.
    fn voters(&self, row: usize, among: &[usize], k: usize) -> Vec<usize> {
        let ranked = self.ranked(row, among, k);
        let within = ranked.iter().filter(|near| near.0 <= ranked[k - 1].0);
        within.map(|near| near.1).collect()
    }

    fn misclassified(&self, row: usize, store: &[usize]) -> bool {
        let voters = self.voters(row, store, 1);
        2 * keep(&voters, |voter| self.y[voter] == self.y[row]).len() <= voters.len()
    }

    /// The rows at the last distance share the votes that the nearer rows leave of `k`.
    fn loses(&self, row: usize, voters: &[usize], k: usize, vote: Vote) -> bool {
        let last = self.squared(row, voters[voters.len() - 1]);
        let (tied, nearer): (Vec<usize>, Vec<usize>) =
            (voters.iter()).partition(|&&voter| self.squared(row, voter) == last);
        // In units of one vote divided by the number of tied rows.
        let mut votes = vec![0; self.y.len()];
        (nearer.iter()).for_each(|&voter| votes[self.y[voter]] += tied.len());
        (tied.iter()).for_each(|&voter| votes[self.y[voter]] += k - nearer.len());
        let votes = |like: usize| votes[self.y[like]];
        match vote {
            Vote::Unanimous => 2 * (k * tied.len() - votes(row)) >= tied.len(),
            _ => voters.iter().any(|&voter| votes(voter) > votes(row)),
        }
    }

    pub fn tomek(&self, rows: &[usize]) -> Vec<usize> {
        keep(rows, |row| {
            let nearest = self.voters(row, rows, 1);
            let is_partner = |&other: &usize| {
                let back = self.voters(other, rows, 1);
                let is_mutual = self.y[row] != self.y[other] && back.contains(&row);
                is_mutual && self.loses(other, &back, 1, Vote::Majority)
            };
            let linked =
                self.loses(row, &nearest, 1, Vote::Majority) && nearest.iter().any(is_partner);
            !(linked && self.is_cleaned(row))
        })
    }

    /// `None` if a pass has too few rows to vote.
    pub fn edited(&self, k: usize, vote: Vote, editing: Editing) -> Option<Vec<usize>> {
        let fewest = if editing == Editing::AllKnn { 1 } else { k };
        let mut rows = self.all();
        while rows.len() > k {
            let left = keep(&rows, |row| {
                let near = self.voters(row, &rows, k);
                let loses = |n| self.loses(row, &self.voters(row, &near, n), n, vote);
                !(self.is_cleaned(row) && (fewest..=k).any(loses))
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
            let voters = self.voters(row, &self.all(), k);
            if self.loses(row, &voters, k, Vote::Majority) {
                let as_near = |v| keep(&voters, |w| self.squared(row, w) <= self.squared(row, v));
                let goes =
                    |v| self.is_cleaned(v) && size(v) >= ratio * size(row) && as_near(v).len() <= k;
                left.retain(|&other| !(voters.contains(&other) && goes(other)));
            }
        }
        Some(left)
    }

    pub fn condensed(&self, mut store: Vec<usize>) -> Vec<usize> {
        let mut size = 0;
        while store.len() > size {
            size = store.len();
            for row in self.all() {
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
            for &row in &protected {
                left.extend(&self.voters(row, &members, k)[..k]);
            }
        }
        left.sort_unstable();
        left.dedup();
        Some(left)
    }
}

fn keep(rows: &[usize], wanted: impl Fn(usize) -> bool) -> Vec<usize> {
    rows.iter().copied().filter(|&row| wanted(row)).collect()
}

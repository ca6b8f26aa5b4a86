//! Undersampling at a rate for each class.

use std::borrow::Borrow;
use std::fmt::Debug;

use super::draw::Draws;
use crate::base::label;
use crate::prevalence::{ClassCounts, PriorShift};
use crate::resampling::Target;
use crate::{Error, Label, Result};

/// A draw has 64 bits, so down to here a rate is met to seven digits.
const MIN_RATE: f64 = 1e-12;

/// Undersamples a stream in one pass, deciding from a row's id, its class and the seed alone.
///
/// So any order and any partitioning keep the same rows, on any machine, and a lower rate keeps a
/// subset of what a higher one keeps. Each row is kept with its class's rate, so the sizes are met
/// on average; for exact sizes of rows in memory, use
/// [`RandomUnder`](crate::resampling::RandomUnder).
///
/// ```
/// use counterweight::resampling::KeyedSampler;
///
/// let sampler = KeyedSampler::new([("fraud", 1.0), ("ok", 0.01)], 42)?;
/// let mut kept = 0;
/// for row_id in 0..100_000 {
///     kept += usize::from(sampler.keeps(&"ok", row_id)?);
/// }
/// assert!((900..1100).contains(&kept));
///
/// // Correct a model that was trained on the kept rows, or weight them instead.
/// let p = sampler.correction().apply_binary(&[0.5_f64], &"fraud")?;
/// assert!((p[0] - 1.0 / 101.0).abs() < 1e-12);
/// assert_eq!(sampler.weight(&"ok")?, 100.0);
/// # Ok::<(), counterweight::Error>(())
/// ```
///
/// Ids need not be random or dense. Cast a signed one with `as u64`, and pass text or bytes through
/// [`hash_id`](super::hash_id). Rows of a class that share an id are kept or dropped together.
/// To thin a sample further, use [`thin`](Self::thin).
#[derive(Debug, Clone, PartialEq)]
pub struct KeyedSampler<L: Label> {
    /// In the order of the correction's classes.
    rates: Vec<f64>,
    correction: PriorShift<L>,
    draws: Draws,
}

impl<L: Label> KeyedSampler<L> {
    /// Keeps each class at the rate given.
    ///
    /// # Errors
    ///
    /// If there is no class, one is named twice, or a rate is not from 1e-12 to 1.
    pub fn new(rates: impl IntoIterator<Item = (L, f64)>, seed: u64) -> Result<Self> {
        let (classes, rates) = label::sorted_pairs("rates", rates)?;
        for (class, rate) in classes.iter().zip(&rates) {
            if !(MIN_RATE..=1.0).contains(rate) {
                let expected = "the share of its rows to keep, from 1e-12 to 1";
                return Err(Error::class_parameter("rates", class, rate, expected));
            }
        }
        Self::from_sorted(classes, rates, Draws::new(seed, 0))
    }

    fn from_sorted(classes: Vec<L>, rates: Vec<f64>, draws: Draws) -> Result<Self> {
        let factors = rates.iter().map(|rate| rate.recip()).collect();
        Ok(Self {
            correction: PriorShift::from_sorted(classes, factors)?,
            rates,
            draws,
        })
    }

    /// Uses the rates at which rows with these `counts` meet `target` on average. A class with a
    /// count of 0 is kept whole.
    ///
    /// ```
    /// use counterweight::prevalence::ClassCounts;
    /// use counterweight::resampling::{KeyedSampler, Target};
    ///
    /// let mut counts = ClassCounts::new([("ok", 60_000)])?;
    /// counts.merge(&ClassCounts::new([("fraud", 100), ("ok", 40_000)])?)?;
    /// let sampler = KeyedSampler::from_counts(&counts, &Target::Ratio(0.1), 42)?;
    /// assert_eq!(sampler.rates(), [1.0, 0.01]);
    /// # Ok::<(), counterweight::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the target is not valid, or cannot be reached by removing rows.
    pub fn from_counts(counts: &ClassCounts<L>, target: &Target<L>, seed: u64) -> Result<Self> {
        let (present, absent): (Vec<_>, Vec<_>) = (counts.iter())
            .map(|(class, rows)| (class.clone(), rows))
            .partition(|&(_, rows)| rows > 0);
        let (classes, rows): (Vec<L>, Vec<usize>) = present.into_iter().unzip();
        let sizes = target.under(&classes, &rows)?;
        let rates = (sizes.iter().zip(&rows)).map(|(&size, &rows)| size as f64 / rows as f64);
        let whole = absent.into_iter().map(|(class, _)| (class, 1.0));
        Self::new(classes.into_iter().zip(rates).chain(whole), seed)
    }

    /// A sampler that keeps these `shares` of the rows that `self` keeps. A class that is not named
    /// keeps its rate.
    ///
    /// The new sampler keeps the same rows whether it is run on the sample or on the whole stream.
    /// Its rates, weights and correction refer to the whole stream, and replace those of `self`.
    ///
    /// ```
    /// use counterweight::resampling::KeyedSampler;
    ///
    /// let tenth = KeyedSampler::new([("fraud", 1.0), ("ok", 0.1)], 42)?;
    /// let fortieth = tenth.thin([("ok", 0.25)])?;
    /// let mut kept = 0;
    /// for row_id in 0..100_000 {
    ///     kept += usize::from(tenth.keeps(&"ok", row_id)? && fortieth.keeps(&"ok", row_id)?);
    /// }
    /// assert!((2350..2650).contains(&kept));
    /// assert_eq!(fortieth.weight(&"ok")?, 40.0);
    /// # Ok::<(), counterweight::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If no class is named, one is named twice or has no rate, a share is above 1, or a rate falls
    /// below 1e-12.
    pub fn thin(&self, shares: impl IntoIterator<Item = (L, f64)>) -> Result<Self> {
        let (named, shares) = label::sorted_pairs("shares", shares)?;
        let mut rates = self.rates.clone();
        for (class, share) in named.iter().zip(shares) {
            let rate = &mut rates[label::require("shares", self.classes(), class)?];
            *rate *= share;
            if !(share <= 1.0 && *rate >= MIN_RATE) {
                let expected = "a share of at most 1 that leaves a rate of 1e-12 or more";
                return Err(Error::class_parameter("shares", class, share, expected));
            }
        }
        Self::from_sorted(self.classes().to_vec(), rates, self.draws)
    }

    /// Whether to keep the row of this class and id.
    ///
    /// # Errors
    ///
    /// If the class has no rate.
    #[inline]
    pub fn keeps<Q: Ord + Debug + ?Sized>(&self, class: &Q, id: u64) -> Result<bool>
    where
        L: Borrow<Q>,
    {
        Ok(self.draws.is_within(id, self.rate(class)?))
    }

    /// How many rows a kept row of this class stands for: 1 over its rate.
    ///
    /// It is a sampling weight: pass it in [`Weighted::sampled`](crate::data::Weighted::sampled).
    /// Sums with these weights are unbiased estimates of the sums over all rows. A model that is
    /// trained with them needs no [correction](Self::correction).
    ///
    /// # Errors
    ///
    /// If the class has no rate.
    pub fn weight<Q: Ord + Debug + ?Sized>(&self, class: &Q) -> Result<f64>
    where
        L: Borrow<Q>,
    {
        self.rate(class).map(f64::recip)
    }

    /// Moves the probabilities of a model that was trained on the kept rows, unweighted, back to
    /// those of all rows. It is exact, since it comes from the rates and not from the rows kept.
    pub fn correction(&self) -> PriorShift<L> {
        self.correction.clone()
    }

    /// The classes, sorted.
    pub fn classes(&self) -> &[L] {
        self.correction.classes()
    }

    /// The rates, in the order of [`classes`](Self::classes).
    pub fn rates(&self) -> &[f64] {
        &self.rates
    }

    #[inline]
    fn rate<Q: Ord + Debug + ?Sized>(&self, class: &Q) -> Result<f64>
    where
        L: Borrow<Q>,
    {
        Ok(self.rates[label::require("class", self.classes(), class)?])
    }
}

//! Cross-validation of one pipeline.

use std::borrow::Borrow;
use std::fmt::Debug;

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis};

use super::pooled::Pooled;
use super::run::Run;
use super::{Classifier, FitOptions, Pipeline, Transform};
use crate::base::{label, memory};
use crate::data::{Features, Weighted};
use crate::{Float, Label, Result};

/// The out-of-fold predictions of one repeat of a [cross-validation](Pipeline::cross_validate): one
/// for each tested row, from a model that was not trained on it.
///
/// The rows are in the order of the input, so after k-fold they line up with it.
#[derive(Debug, Clone, PartialEq)]
pub struct OutOfFold<L: Label> {
    classes: Vec<L>,
    rows: Vec<usize>,
    actual: Array1<L>,
    probabilities: Array2<f64>,
}

impl<L: Label> OutOfFold<L> {
    /// The classes, sorted. Probability columns follow this order.
    pub fn classes(&self) -> &[L] {
        &self.classes
    }

    /// The input row of each prediction, ascending. A row has no prediction if its weight is 0, or
    /// if it is the only row of its class.
    pub fn rows(&self) -> &[usize] {
        &self.rows
    }

    /// The actual label of each prediction.
    pub fn actual(&self) -> ArrayView1<'_, L> {
        self.actual.view()
    }

    /// The predictions, with one column for each class.
    pub fn probabilities(&self) -> ArrayView2<'_, f64> {
        self.probabilities.view()
    }

    /// The predicted probabilities of one class.
    ///
    /// # Errors
    ///
    /// If `class` is not among the [`classes`](Self::classes).
    pub fn probabilities_of<Q: Ord + Debug + ?Sized>(
        &self,
        class: &Q,
    ) -> Result<ArrayView1<'_, f64>>
    where
        L: Borrow<Q>,
    {
        label::require("class", &self.classes, class).map(|at| self.probabilities.column(at))
    }
}

impl<F: Float, L: Label, M: Classifier<F> + Send, T: Transform<F>> Pipeline<'_, F, L, M, T> {
    /// Predicts each row with a model that was not trained on it, and returns one [`OutOfFold`] for
    /// each repeat.
    ///
    /// The default is one repeat of five stratified folds. With [your own
    /// splits](FitOptions::splits), a new repeat starts where a row would be tested again. Measure
    /// each repeat separately: they hold the same rows, so pooling them would make a confidence
    /// interval too narrow.
    ///
    /// The probabilities are calibrated or corrected, as in a fit. All folds of a repeat share one
    /// calibration, so it does not change the ranking. That calibration has seen their labels,
    /// which makes the log loss slightly optimistic when there are few positives.
    /// [`compare`](super::compare) avoids this.
    ///
    /// The cases of a row with a [count](Weighted::counts) fall in several folds, and the row gets
    /// the prediction for one of them. Measure the predictions with the same weights.
    ///
    /// ```
    /// use counterweight::metrics::Ranking;
    /// use counterweight::ndarray::Array2;
    /// use counterweight::pipeline::{FitOptions, Logistic, Pipeline};
    /// use counterweight::resampling::Smote;
    /// use counterweight::validation::StratifiedKFold;
    ///
    /// let x = Array2::from_shape_fn((600, 2), |(i, j)| (i * (j + 7) % 101) as f64);
    /// let y: Vec<bool> = (0..600).map(|i| x[[i, 0]] + (i % 40) as f64 > 110.0).collect();
    /// let splits = StratifiedKFold::new().repeats(3).split(&y, 1)?;
    ///
    /// let pipeline = Pipeline::new(Logistic::new()).sampler(Smote::new());
    /// for repeat in pipeline.cross_validate(&x, &y, FitOptions::new(42).splits(&splits))? {
    ///     let ranking = Ranking::new(repeat.actual(), repeat.probabilities_of(&true)?, &true)?;
    ///     assert!(ranking.roc_auc() > 0.9);
    /// }
    /// # Ok::<(), counterweight::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`fit_binary`](Self::fit_binary) with costs, but any number of classes will do.
    #[doc(alias("cross_val_predict", "cross_val_score"))]
    pub fn cross_validate<'x, 'y, 'o>(
        &self,
        x: impl Into<Features<'x, F>>,
        y: impl Into<Weighted<'y, L>>,
        options: impl Into<FitOptions<'o>>,
    ) -> Result<Vec<OutOfFold<L>>>
    where
        L: 'y,
    {
        let run = Run::new(x.into(), y.into(), options.into())?;
        self.settings.check(&run)?;
        let mut parts = run.splitter().folds()?;
        run.keep_trainable(&mut parts)?;
        let repeats = run.erased().repeats(&parts);
        let meter = run.start(parts.len() + repeats.len())?;
        let predict = |numbers: std::ops::Range<usize>| {
            let parts = &parts[numbers.clone()];
            let pooled = run.out_of_fold(self, (numbers.start, parts), &meter)?;
            let probabilities = match self.settings.calibrate {
                true => pooled.calibrated(&pooled, run.classes())?,
                false => pooled.scores.clone(),
            };
            meter.advance(1)?;
            by_row(&run, &pooled, &probabilities)
        };
        repeats.into_iter().map(predict).collect()
    }
}

/// The predictions in the order of the input. A duplicate row gets the prediction of its first
/// occurrence.
fn by_row<F: Float, L: Label>(
    run: &Run<'_, F, L>,
    pooled: &Pooled,
    probabilities: &Array2<f64>,
) -> Result<OutOfFold<L>> {
    let mut places = vec![None; run.originals.len()];
    for (place, &row) in pooled.rows.iter().enumerate().rev() {
        places[row] = Some(place);
    }
    let placed = |&row: &usize| Some((row, places[run.originals[row]]?));
    let (rows, places): (Vec<usize>, Vec<usize>) = run.rows.iter().filter_map(placed).unzip();
    Ok(OutOfFold {
        classes: run.classes().to_vec(),
        actual: memory::gather("the labels", run.all.y(), rows.iter().copied())?,
        probabilities: probabilities.select(Axis(0), &places),
        rows,
    })
}

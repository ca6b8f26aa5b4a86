//! Guaranteed thresholds and prediction sets.

use counterweight::Result;
use counterweight::data::Weighted;
use counterweight::metrics::{BinaryCounts, PredictionSets, Ranking};

use super::answers::{answer, hostile};
use super::inputs::{float, guarantee, inputs};

hostile! {
    cases = 2000;

    fn thresholds(i in inputs(), guarantee in guarantee()) {
        let stated = answer(guarantee.rows_needed()).is_some();
        let promised = |ranking: Result<Ranking>| ranking?.guaranteed_threshold(guarantee);
        let whole = i.weights.mapv(|weight| (9.0 * weight).floor());
        for y in [Weighted::counts(&i.y, &i.weights), Weighted::counts(&i.y, &whole), Weighted::sampled(&i.y, &i.weights)] {
            if let Some(found) = answer(promised(Ranking::new(y, &i.p, &1))) {
                assert!(stated && !found.threshold().is_nan());
            }
        }
        if let Some(found) = answer(promised(Ranking::new(&i.y, &i.p, &1))) {
            assert!(stated && !found.to_string().contains("NaN"));
            answer(found.decide(&i.q));
            let counts = BinaryCounts::from_decisions(&i.y, &found.decide(&i.p)?, &1)?;
            assert_eq!(counts, found.counts());
        }
    }

    fn prediction_sets(i in inputs(), coverage in float()) {
        let columns = (0..i.classes as u8).rev();
        if let Some(sets) = answer(PredictionSets::fit(&i.y, &i.proba, columns, coverage)) {
            assert!(sets.thresholds().iter().all(|p| (0.0..=1.0).contains(p)));
            assert_eq!(sets.predict(&i.proba)?.dim(), i.proba.dim());
            assert!(sets.predict(&i.x).ok().is_none_or(|all| all.dim() == i.x.dim()));
        }
    }
}

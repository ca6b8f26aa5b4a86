//! The plots.

use counterweight::cost::{BinaryCosts, FalseNegative, FalsePositive};
use counterweight::metrics::Guarantee;
use counterweight::pipeline::Adaptive;
use counterweight::plot::{curves, service};

use super::answers::{answer, hostile};
use super::inputs::{float, inputs};

hostile! {
    cases = 150;

    fn four_panels(i in inputs(), miss in float(), models in 0..3_usize) {
        let models = [("<a & b>", &i.p), ("", &i.q)].into_iter().take(models);
        let costs = BinaryCosts::new(FalsePositive(1.0), FalseNegative(miss));
        let svg = answer(costs.and_then(|costs| curves(&i.y, models, &1, costs)));
        assert!(svg.is_none_or(|svg| svg.contains("</svg>") && !svg.contains("<a &")));
    }

    fn service_panels(i in inputs(), floor in float(), batches in 0..4_usize) {
        for rule in [Guarantee::recall(floor), Guarantee::recall(0.5)] {
            let Some(mut live) = answer(Adaptive::fit(&i.y, &i.p, &1, rule)) else { continue };
            for _ in 0..batches {
                if let Some(flagged) = answer(live.decide(&i.q)) {
                    answer(live.update(&i.y, &i.q, &flagged));
                }
            }
            let svg = service(&live).unwrap();
            assert!(svg.contains("</svg>") && !svg.contains("NaN"));
        }
    }
}

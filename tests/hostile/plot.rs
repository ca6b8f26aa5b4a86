//! The picture.

use counterweight::cost::{BinaryCosts, FalseNegative, FalsePositive};
use counterweight::plot::curves;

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
}

//! A minimiser that knows nothing of the losses, not even their derivatives.

/// The minimum of a convex function of logits, one coordinate at a time. The first stays at 0.
pub fn best_logits(count: usize, loss: impl Fn(&[f64]) -> f64) -> Vec<f64> {
    let mut logits = vec![0.0; count];
    for _ in 0..2_000 {
        let before = logits.clone();
        // Moving the first logit too, and recentring, converges where classes are very unequal.
        for at in 0..count {
            logits[at] = least_between(-20.0, 20.0, |value| {
                let mut trial = logits.clone();
                trial[at] = value;
                loss(&trial)
            });
        }
        logits = logits.iter().map(|logit| logit - logits[0]).collect();
        if logits.iter().zip(before).all(|(a, b)| (a - b).abs() < 1e-6) {
            break;
        }
    }
    logits
}

/// Golden-section search.
pub fn least_between(mut low: f64, mut high: f64, f: impl Fn(f64) -> f64) -> f64 {
    while high - low > 1e-8 {
        let step = 0.382 * (high - low);
        if f(low + step) < f(high - step) {
            high -= step;
        } else {
            low += step;
        }
    }
    low
}

pub fn softmax(logits: &[f64]) -> Vec<f64> {
    let sum: f64 = logits.iter().map(|logit| logit.exp()).sum();
    logits.iter().map(|logit| logit.exp() / sum).collect()
}

/// Labels from 0 up, with these class sizes.
pub fn labels(sizes: &[usize]) -> Vec<usize> {
    let classes = sizes.iter().enumerate();
    classes.flat_map(|(class, &n)| vec![class; n]).collect()
}

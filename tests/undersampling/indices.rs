//! The class-balanced sampler and balanced bags.

use counterweight::Error;
use counterweight::prevalence::Prevalence;
use counterweight::resampling::*;

use super::runs;

fn tally(items: impl IntoIterator<Item = usize>, len: usize) -> Vec<f64> {
    let mut counts = vec![0.0; len];
    items.into_iter().for_each(|item| counts[item] += 1.0);
    counts
}

/// Pearson's statistic is within four standard deviations above its mean.
#[track_caller]
fn assert_fits(counts: &[f64], chance: impl Fn(usize) -> f64) {
    let (total, cells) = (counts.iter().sum::<f64>(), counts.len() as f64);
    let term =
        |(at, count): (usize, &f64)| (count - total * chance(at)).powi(2) / (total * chance(at));
    let statistic: f64 = counts.iter().enumerate().map(term).sum();
    assert!(
        statistic < cells + 4.0 * (2.0 * cells).sqrt(),
        "{statistic} on {cells} cells"
    );
}

#[test]
fn a_class_is_drawn_by_its_share_and_then_a_row_of_it_uniformly() {
    let (sizes, shares) = ([40, 9, 1], [0.6, 0.1, 0.3]);
    let y = runs(&sizes);
    let stated = Prevalence::new(shares.into_iter().enumerate()).unwrap();
    for (sampler, shares) in [
        (BalancedSampler::new(&y).unwrap(), [1.0 / 3.0; 3]),
        (
            BalancedSampler::with_prevalence(&y, &stated).unwrap(),
            shares,
        ),
    ] {
        approx::assert_relative_eq!(sampler.prevalence().shares(), &shares[..]);
        let chance = |row: usize| shares[y[row]] / sizes[y[row]] as f64;
        assert_fits(&tally(sampler.rows(1).take(200_000), 50), chance);
        // One position of a batch is as good as any other, even where a share rounds to 0 rows.
        for size in [2, 7] {
            let batches = sampler.stratified_batches(size, 2).unwrap().take(50_000);
            assert_fits(&tally(batches.map(|batch| batch[0]), 50), chance);
        }
    }
}

#[test]
fn the_correction_recovers_the_true_posterior() {
    // For each class, its rows at each of two feature values.
    let cells = [[900, 100], [30, 60], [2, 8]];
    let rows = runs(cells.as_flattened());
    let y: Vec<usize> = rows.iter().map(|cell| cell / 2).collect();
    let stated = Prevalence::new([(0, 0.5), (1, 0.3), (2, 0.2)]).unwrap();
    let plain = BalancedSampler::new(&y).unwrap();
    let mild = BalancedSampler::with_prevalence(&y, &stated).unwrap();
    let bags = BalancedBags::new().bags(10_000).draw(&y, 3).unwrap();
    let in_bags = bags.iter().flat_map(Selection::into_rows).collect();
    let drawn: [(Vec<usize>, _); 3] = [
        (plain.rows(1).take(300_000).collect(), plain.correction()),
        (mild.rows(2).take(300_000).collect(), mild.correction()),
        (in_bags, bags.correction()),
    ];
    let posterior = |counts: Vec<f64>| {
        let at = |value: usize| (0..3).map(|class| counts[2 * class + value]).sum::<f64>();
        ndarray::Array2::from_shape_fn((2, 3), |(v, class)| counts[2 * class + v] / at(v))
    };
    let truth = posterior(tally(rows.iter().copied(), 6));
    for (drawn, correction) in drawn {
        let learnt = posterior(tally(drawn.into_iter().map(|row| rows[row]), 6));
        let corrected = correction.apply(&learnt).unwrap();
        approx::assert_relative_eq!(corrected, truth, max_relative = 0.04);
    }
}

#[test]
fn batches_are_the_stream_cut_up_and_a_clone_resumes_it() {
    let sampler = BalancedSampler::new(&runs(&[20, 3])).unwrap();
    let rows: Vec<usize> = sampler.rows(9).take(70).collect();
    let mut batches = sampler.batches(7, 9).unwrap();
    assert_eq!(batches.next().unwrap(), rows[..7]);
    assert_eq!(
        batches.clone().take(9).flatten().collect::<Vec<_>>(),
        rows[7..]
    );
    assert_eq!(batches.next().unwrap(), rows[7..14]);
    assert!(sampler.rows(10).take(70).ne(rows));
}

#[test]
fn every_stratified_batch_is_within_a_row_of_each_share() {
    let y = runs(&[50, 5, 2]);
    let sampler = BalancedSampler::new(&y).unwrap();
    for size in [1, 9, 32] {
        for batch in sampler.stratified_batches(size, 4).unwrap().take(500) {
            assert_eq!(batch.len(), size);
            let counts = tally(batch.into_iter().map(|row| y[row]), 3);
            assert!(counts.iter().all(|n| (n - size as f64 / 3.0).abs() < 1.0));
        }
    }
}

#[test]
fn bags_meet_their_target_and_use_rows_evenly() {
    let y = runs(&[60, 8, 5]);
    for bootstrap in [false, true] {
        let plan = BalancedBags::new().target(Target::Ratio(0.5));
        let bags = plan.bootstrap(bootstrap).bags(2000).draw(&y, 1).unwrap();
        assert_eq!(bags.counts_before().counts(), [60, 8, 5]);
        assert_eq!(bags.counts_after().counts(), [10, 8, 5]);
        let mut repeats = false;
        for (at, bag) in bags.iter().enumerate() {
            let rows = bag.rows();
            assert!(rows.is_sorted());
            assert_eq!(tally(rows.iter().map(|&row| y[row]), 3), [10.0, 8.0, 5.0]);
            assert_eq!(bag.correction(), bags.correction());
            let out: Vec<usize> = (0..73).filter(|row| !rows.contains(row)).collect();
            assert_eq!(bags.out_of_bag(at).unwrap(), out);
            repeats |= rows[18..].windows(2).any(|pair| pair[0] == pair[1]);
        }
        assert_eq!(repeats, bootstrap);
        let counts = tally(bags.iter().flat_map(Selection::into_rows), 73);
        assert_fits(&counts, |row| [10.0 / 60.0, 1.0, 1.0][y[row]] / 23.0);
    }
}

#[test]
fn a_bag_does_not_depend_on_how_many_there_are() {
    let y = runs(&[60, 5]);
    let few = BalancedBags::new().draw(&y, 1).unwrap();
    let many = BalancedBags::new().bags(1_000_000).draw(&y, 1).unwrap();
    assert!(few.iter().eq(many.iter().take(few.len())));
    assert_eq!(few.get(9), many.get(9));
    assert!(few.get(10).is_none() && few.out_of_bag(10).is_none());
}

#[test]
fn seeded_draws_are_pinned_and_ignore_the_names_of_classes() {
    for [common, rare] in [["a", "b"], ["b", "a"]] {
        let y: Vec<&str> = (0..20)
            .map(|row| if row % 7 == 3 { rare } else { common })
            .collect();
        let sampler = BalancedSampler::new(&y).unwrap();
        let bag = |bootstrap| {
            let bags = BalancedBags::new().bootstrap(bootstrap).draw(&y, 42);
            bags.unwrap().get(1).unwrap().into_rows()
        };
        let drawn = [
            sampler.batches(6, 42).unwrap().next().unwrap(),
            sampler.stratified_batches(6, 42).unwrap().next().unwrap(),
            bag(false),
            bag(true),
        ];
        assert_eq!(
            drawn,
            [
                [15, 10, 1, 17, 10, 12],
                [3, 10, 15, 9, 10, 18],
                [1, 2, 3, 10, 15, 17],
                [1, 2, 3, 3, 10, 18]
            ]
        );
    }
}

#[test]
fn a_hundred_thousand_classes() {
    let y: Vec<usize> = (0..250_000).map(|row| row % 100_000).collect();
    let sampler = BalancedSampler::new(&y).unwrap();
    let batch = sampler
        .stratified_batches(100_000, 1)
        .unwrap()
        .next()
        .unwrap();
    assert!(
        tally(batch.into_iter().map(|row| y[row]), 100_000)
            .iter()
            .all(|&n| n == 1.0)
    );
    let bags = BalancedBags::new().draw(&y, 1).unwrap();
    assert_eq!(bags.get(0).unwrap().rows().len(), 200_000);
}

#[test]
fn refusals() {
    let y = runs(&[5, 2]);
    let at = |shares: &[(usize, f64)]| {
        BalancedSampler::with_prevalence(&y, &Prevalence::new(shares.to_vec()).unwrap())
    };
    assert!(matches!(at(&[(0, 1.0)]), Err(Error::MissingClass { .. })));
    assert!(matches!(
        at(&[(0, 1.0), (1, 0.0)]),
        Err(Error::MissingClass { .. })
    ));
    assert!(matches!(
        at(&[(0, 0.5), (1, 0.4), (2, 0.1)]),
        Err(Error::UnknownClass { .. })
    ));
    assert!(at(&[(0, 0.5), (1, 0.5), (2, 0.0)]).is_ok());
    assert!(matches!(
        BalancedSampler::new(&[1, 1]),
        Err(Error::ClassCount { .. })
    ));

    let sampler = BalancedSampler::new(&y).unwrap();
    assert!(matches!(
        sampler.batches(0, 1),
        Err(Error::InvalidParameter { .. })
    ));
    assert!(matches!(
        sampler.stratified_batches(usize::MAX, 1),
        Err(Error::InvalidParameter { .. })
    ));
    assert!(BalancedBags::new().bags(0).draw(&y, 1).is_err());
}

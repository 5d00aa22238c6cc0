//! Seeded random clusters. A failure names its seed, and `random::cluster(seed, ..)` makes it again.

use fastrand::Rng;

use super::Fixture;

pub const RESOURCES: [&str; 3] = ["cpu", "memory", "example.com/gpu"];

#[derive(Debug, Clone, Copy)]
pub struct Shape {
    pub queues: usize,
    pub sub_clusters: usize,
    /// The largest capacity of one sub-cluster, in each resource's unit.
    pub largest: u64,
    pub has_load: bool,
    pub has_templates: bool,
}

impl Shape {
    pub const ORDINARY: Self =
        Self { queues: 25, sub_clusters: 3, largest: 5000, has_load: true, has_templates: true };
}

fn amount(rng: &mut Rng, resource: &str, largest: u64) -> String {
    let amount = if rng.u8(..10) == 0 { [0, largest][rng.usize(..2)] } else { rng.u64(..=largest) };
    format!("\"{}\"", crate::units::ResourceName::from(resource).unit().quantity(amount))
}

fn vector(rng: &mut Rng, largest: u64, one_in: u8) -> String {
    let present: Vec<_> = RESOURCES.into_iter().filter(|_| rng.u8(..one_in) > 0).collect();
    present.into_iter().map(|resource| format!("{resource}: {}, ", amount(rng, resource, largest))).collect()
}

fn percent(rng: &mut Rng) -> String {
    match rng.u8(..8) {
        0 => "0%".to_owned(),
        1 => "100%".to_owned(),
        2 => format!("{}.{:04}%", rng.u8(..100), rng.u16(..10_000)),
        _ => format!("{}%", rng.u8(1..70)),
    }
}

fn shares(rng: &mut Rng, largest: u64) -> String {
    let mut spec = match rng.u8(..10) {
        0..=2 => format!("capacity: {}, ", percent(rng)),
        3 => format!("capacity: {}, ", ["0w", "1000000w", "0.001w"][rng.usize(..3)]),
        4..=6 => format!("capacity: {}w, ", rng.u8(1..10)),
        _ => String::new(),
    };
    for field in ["minCapacity", "maxCapacity"] {
        if rng.u8(..4) == 0 {
            spec += &format!("{field}: {}, ", percent(rng));
        }
    }
    if rng.u8(..3) == 0 {
        let (resource, field) =
            (RESOURCES[rng.usize(..3)], ["capacity", "minCapacity", "maxCapacity"][rng.usize(..3)]);
        spec += &format!("resources: {{{resource}: {{{field}: {}}}}}, ", amount(rng, resource, largest));
    }
    spec
}

pub fn cluster(seed: u64, shape: Shape) -> Fixture {
    let rng = &mut Rng::with_seed(seed);
    let sub_clusters = rng.usize(1..=shape.sub_clusters);
    let (mut fixture, mut names) = (Fixture::bare(), vec![String::new()]);
    for index in 0..rng.usize(1..=shape.queues) {
        let name = format!("{}.q{index}", names[rng.usize(..names.len())]).trim_start_matches('.').to_owned();
        let mut spec = shares(rng, shape.largest);
        if rng.u8(..4) == 0 {
            spec += &format!("partitions: {{fast: {{{}}}}}, ", shares(rng, shape.largest));
        }
        if rng.u8(..5) == 0 {
            spec += "schedulingPolicy: Fair, ";
        }
        if rng.u8(..5) == 0 {
            let first = rng.usize(..sub_clusters);
            let choices: String = (first..=rng.usize(first..sub_clusters))
                .map(|sub_cluster| format!("{{name: s{sub_cluster}}}, "))
                .collect();
            spec += &format!("subClusters: [{choices}], ");
        }
        if shape.has_templates && rng.u8(..8) == 0 {
            spec += &format!(
                "autoCreate: {{names: [a, b, c], onDemand: true, template: {{{}}}}}, ",
                shares(rng, shape.largest)
            );
        }
        fixture = fixture.child(&name, &spec);
        names.push(name);
    }
    for sub_cluster in (0..sub_clusters).map(|sub_cluster| format!("s{sub_cluster}")) {
        let (default, fast) = (vector(rng, shape.largest, 20), vector(rng, shape.largest, 3));
        fixture = fixture.sub_cluster(
            &sub_cluster,
            &format!("capacity: {{{default}}}, partitions: {{fast: {{capacity: {{{fast}}}}}}}"),
        );
        if shape.has_load {
            fixture = with_load(fixture, rng, &sub_cluster, &names, shape.largest);
        }
    }
    fixture
}

/// Also on parents, on unknown paths, and above capacity.
fn with_load(fixture: Fixture, rng: &mut Rng, sub_cluster: &str, names: &[String], largest: u64) -> Fixture {
    let entry = |_| {
        let path =
            format!("{}{}", names[rng.usize(..names.len())], if rng.u8(..10) == 0 { ".stray" } else { "" });
        let scale = largest / rng.u64(1..8);
        (path, vector(rng, scale / 2, 2), vector(rng, scale, 3))
    };
    let entries: Vec<_> = (0..names.len()).map(entry).collect();
    let entries: Vec<_> = entries
        .iter()
        .map(|(path, used, pending)| (path.as_str(), used.as_str(), pending.as_str()))
        .collect();
    fixture.load(sub_cluster, &entries)
}

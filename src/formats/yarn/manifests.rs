//! Imported queues as the manifests that a person would write.

use std::collections::BTreeSet;
use std::hash::Hasher;

use super::error;
use crate::api::{QueueSpec, QueueYarn, last_segment, queue_slug};
use crate::manifest::{self, Location, Problem, Source};

const MAX_NAME: usize = 253;
const MAX_SLUG: usize = 63;

/// A queue before it has an object's name. A parent comes before its children.
pub struct ImportedQueue {
    pub path: String,
    pub parent: Option<usize>,
    /// Without `parent` and `queueName`.
    pub spec: QueueSpec,
    pub location: Location,
}

/// `None` for no keys at all.
pub fn yarn(yarn: QueueYarn) -> Option<Box<QueueYarn>> {
    (yarn != QueueYarn::default()).then(|| Box::new(yarn))
}

/// Depth first, with siblings by name, so that the order of the file plays no part.
pub fn to_manifests(mut drafts: Vec<ImportedQueue>, prefix: Option<&str>) -> Result<String, Problem> {
    let mut children = vec![Vec::new(); drafts.len()];
    for (index, draft) in drafts.iter().enumerate() {
        draft.parent.into_iter().for_each(|parent| children[parent].push(index));
    }
    let root = prefix.map_or_else(|| "root".to_owned(), |prefix| format!("{prefix}-root"));
    let (mut text, mut starts) = (String::new(), Vec::new());
    let mut stack = vec![(0, root, None)];
    while let Some((index, name, parent)) = stack.pop() {
        children[index].sort_by(|&a, &b| drafts[a].path.cmp(&drafts[b].path));
        let paths: Vec<&str> = children[index].iter().map(|&child| drafts[child].path.as_str()).collect();
        let named = children[index].iter().zip(object_names(&name, &paths));
        stack.extend(named.rev().map(|(&child, child_name)| (child, child_name, Some(name.clone()))));

        let ImportedQueue { path, spec, location, .. } = &mut drafts[index];
        let queue_name =
            Some(last_segment(path)).filter(|own| *own != last_segment(&name)).map(str::to_owned);
        let spec = QueueSpec { parent, queue_name, ..std::mem::take(spec) };
        starts.push((text.len(), index));
        text += &manifest::spec_to_document("Queue", &name, &spec)
            .map_err(|cause| error(location, cause.to_string()))?;
    }

    // What the API server would refuse is blamed on the queue that it came from.
    let Err(refusals) = manifest::read(&[Source::new("", text.as_str())]) else { return Ok(text) };
    let offset = refusals.first().and_then(|it| it.location.as_ref()).map_or(0, |place| place.span.start);
    let draft = &drafts[starts[starts.partition_point(|(start, _)| *start <= offset) - 1].1];
    let cause = refusals.first().map_or("", |refusal| &refusal.message);
    Err(error(&draft.location, format!("{} cannot become a Queue: {cause}", draft.path)))
}

/// `<parent>.<slug>`. Where that is taken or too long, a hash of the path keeps it apart.
fn object_names(parent: &str, paths: &[&str]) -> Vec<String> {
    let slugs: Vec<String> = paths.iter().map(|path| queue_slug(last_segment(path), MAX_SLUG)).collect();
    let is_own = |index: usize| slugs[index] == last_segment(paths[index]);
    let mut taken: BTreeSet<&str> = (0..paths.len()).filter(|&it| is_own(it)).map(|it| &*slugs[it]).collect();
    let name = |(index, slug): (usize, &String)| {
        if parent.len() + slug.len() < MAX_NAME && (is_own(index) || taken.insert(&slugs[index])) {
            return format!("{parent}.{slug}");
        }
        let mut hasher = fnv::FnvHasher::default();
        hasher.write(paths[index].as_bytes());
        let parent = parent[..parent.len().min(MAX_NAME - MAX_SLUG - 14)].trim_end_matches(['.', '-']);
        format!("{parent}.{slug}-{:012x}", hasher.finish() & 0xffff_ffff_ffff)
    };
    slugs.iter().enumerate().map(name).collect()
}

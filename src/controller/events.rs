//! Events and log lines for transitions. Events are a courtesy: in a flood they are dropped, and never delay status.

use std::time::Duration;

use k8s_openapi::api::core::v1::ObjectReference;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use kube::Client;
use kube::runtime::events::{Event, EventType, Recorder, Reporter};
use tokio::sync::mpsc;
use tokio::task::JoinHandle;

use crate::api::{DEGRADED, ENFORCED, EnforcementState, Kind, NOT_OBSERVED, READY};
use crate::backend::kubernetes::request::answer;

const WAITING: usize = 100;
const SPACING: Duration = Duration::from_millis(50);
/// The API server's limit.
const MAX_NOTE_BYTES: usize = 1024;

#[derive(Clone)]
pub struct Events(mpsc::Sender<(ObjectReference, Event)>);

impl Events {
    /// The task that publishes ends with the last clone.
    pub fn start(client: Client, instance: String) -> (Self, JoinHandle<()>) {
        let (sender, mut receiver) = mpsc::channel::<(ObjectReference, Event)>(WAITING);
        let reporter = Reporter { controller: "apportion".to_owned(), instance: Some(instance) };
        let task = tokio::spawn(async move {
            while let Some((object, event)) = receiver.recv().await {
                // One recorder would fold Events with the same reason into the first, and lose their notes.
                let recorder = Recorder::new(client.clone(), reporter.clone());
                if let Err(error) = answer(recorder.publish(&event, &object)).await {
                    tracing::debug!(%error, "an Event was not recorded");
                }
                tokio::time::sleep(SPACING).await;
            }
        });
        (Self(sender), task)
    }

    pub fn note<K: Kind>(&self, object: &K, reason: &str, note: String) {
        self.send(object, EventType::Normal, reason, note);
    }

    pub fn warn<K: Kind>(&self, object: &K, reason: &str, note: String) {
        self.send(object, EventType::Warning, reason, note);
    }

    /// One Event for each of `Ready`, `Degraded` and `Enforced` whose reason changed. A sound start is no news.
    pub fn transitions<K: Kind>(&self, before: &K, after: &K) {
        for kind in [READY, DEGRADED, ENFORCED] {
            let find =
                |object: &'_ K| object.conditions().iter().find(|condition| condition.type_ == kind).cloned();
            let is_routine = |condition: &Condition| {
                let passing = [EnforcementState::Observing, EnforcementState::Progressing];
                condition.reason == NOT_OBSERVED
                    || passing.iter().any(|state| condition.reason == state.to_string())
            };
            match (find(before), find(after)) {
                (Some(old), Some(new)) if old.reason == new.reason => {}
                (_, Some(new)) if is_routine(&new) || (kind == READY && new.status == "Unknown") => {}
                (_, Some(new)) if kind == DEGRADED || new.status != "True" => {
                    self.warn(after, &new.reason, new.message)
                }
                (Some(old), _) if !is_routine(&old) && (kind == DEGRADED || old.status == "False") => {
                    self.note(after, "Recovered", format!("{} no longer applies.", old.reason));
                }
                _ => {}
            }
        }
    }

    fn send<K: Kind>(&self, object: &K, type_: EventType, reason: &str, mut note: String) {
        tracing::info!(kind = %K::kind(&()), name = object.name(), reason, note, "event");
        note.truncate(note.floor_char_boundary(MAX_NOTE_BYTES));
        let event = Event {
            type_,
            reason: reason.to_owned(),
            note: Some(note),
            action: "Reconcile".to_owned(),
            secondary: None,
        };
        _ = self.0.try_send((object.object_ref(&()), event));
    }
}

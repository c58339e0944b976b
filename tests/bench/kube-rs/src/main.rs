//! The benchmark's job on kube-rs, set up for the least CPU and memory.

mod metrics;
mod widget;

use std::{sync::Arc, time::Duration};

use futures::StreamExt;
use k8s_openapi::api::core::v1::ConfigMap;
use kube::{
    Api, Client, Resource, ResourceExt,
    api::{Patch, PatchParams, PostParams},
    runtime::{
        Controller, WatchStreamExt,
        controller::{self, Action},
        predicates,
        reflector::{self, ObjectRef, Store},
        watcher,
    },
};
use serde_json::json;
use tokio::sync::OnceCell;

use widget::{Widget, WidgetStatus};

struct Context {
    client: Client,
    config_maps: Store<ConfigMap>,
    /// Lets all passes share one wait for the store to fill.
    filled: OnceCell<()>,
}

async fn keep_config_map(widget: &Widget, namespace: &str, context: &Context) -> kube::Result<()> {
    let name = widget.name_any();
    let stored = context.config_maps.get(&ObjectRef::new(&name).within(namespace));
    let owned = stored.as_ref().is_some_and(|stored| {
        let owners = stored.owner_references();
        owners
            .iter()
            .any(|owner| owner.controller == Some(true) && Some(&owner.uid) == widget.metadata.uid.as_ref())
    });
    if owned && stored.as_ref().is_some_and(|stored| stored.data.iter().flatten().eq(&widget.spec.env)) {
        return Ok(());
    }

    let mut wanted = stored.as_deref().cloned().unwrap_or_default();
    wanted.metadata.name = Some(name.clone());
    wanted.data = Some(widget.spec.env.clone());
    if !owned {
        wanted.owner_references_mut().extend(widget.controller_owner_ref(&()));
    }
    let api = Api::<ConfigMap>::namespaced(context.client.clone(), namespace);
    match stored {
        Some(_) => api.replace(&name, &PostParams::default(), &wanted).await?,
        None => api.create(&PostParams::default(), &wanted).await?,
    };
    Ok(())
}

async fn reconcile(widget: Arc<Widget>, context: Arc<Context>) -> kube::Result<Action> {
    if widget.metadata.deletion_timestamp.is_some() {
        return Ok(Action::await_change());
    }
    let filling =
        || async { context.config_maps.wait_until_ready().await.expect("the controller holds the writer") };
    context.filled.get_or_init(filling).await;

    let namespace = widget.metadata.namespace.as_deref().unwrap_or_default();
    keep_config_map(&widget, namespace, &context).await?;
    let ready =
        WidgetStatus { observed_generation: widget.metadata.generation.unwrap_or(0), phase: "Ready".into() };
    if widget.status != ready {
        // kube-rs has no read-your-writes. A patch, unlike an update, is not rejected after a stale read.
        Api::<Widget>::namespaced(context.client.clone(), namespace)
            .patch_status(
                &widget.name_any(),
                &PatchParams::default(),
                &Patch::Merge(json!({ "status": ready })),
            )
            .await?;
    }
    Ok(Action::await_change())
}

// One thread spends no CPU on hand-offs, and the controller polls both watches in one task anyway.
#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    match &std::env::args().skip(1).collect::<Vec<_>>()[..] {
        [] => {}
        [flag, address] if flag == "--metrics-bind-address" => metrics::serve(address)?,
        _ => return Err("the only flag is --metrics-bind-address HOST:PORT".into()),
    }
    let client = Client::try_default().await?;

    let (widgets, writer) = reflector::store();
    let widget_changes = watcher(Api::<Widget>::all(client.clone()), watcher::Config::default())
        .default_backoff()
        .modify(|widget| widget.metadata.managed_fields = None)
        .reflect(writer)
        .applied_objects()
        .predicate_filter(predicates::generation, Default::default());
    let (config_maps, writer) = reflector::store();
    let config_map_changes = watcher(Api::<ConfigMap>::all(client.clone()), watcher::Config::default())
        .default_backoff()
        .modify(|config_map| config_map.metadata.managed_fields = None)
        .reflect(writer)
        .touched_objects();

    let context = Arc::new(Context { client, config_maps, filled: OnceCell::new() });
    Controller::for_stream(widget_changes, widgets)
        .owns_stream(config_map_changes)
        .with_config(controller::Config::default().concurrency(16))
        .run(reconcile, |_, _, _| Action::requeue(Duration::from_millis(100)), context)
        .for_each(|outcome| async move { metrics::count_pass(outcome.is_ok()) })
        .await;
    Ok(())
}

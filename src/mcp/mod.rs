//! `navyk mcp`: a stdio server for both generations of the protocol. This is the only async code.
//!
//! Every request reads the project afresh, so there is no index to fall out of date.

mod prompts;
mod resources;
mod state;
mod tools;

use std::sync::Arc;
use std::time::{Duration, Instant};

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, CompleteRequestParams, CompleteResult,
    GetPromptRequestParams, GetPromptResponse, GetPromptResult, GetSkillRequestParams, GetSkillResult,
    ListPromptsResult, ListResourcesResult, ListSkillsResult, ListToolsResult, PaginatedRequestParams,
    ReadResourceRequestParams, ReadResourceResponse, ReadResourceResult, Reference, ServerCapabilities,
    ServerConfig, SubscriptionFilter,
};
use rmcp::service::{NotificationContext, RequestContext, SubscriptionContext};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::sync::watch;

use crate::common::{Error, ErrorKind, Network, Result};
use crate::project::Project;
use state::{Fingerprint, ProjectView, ServedProject};

/// How often the project is looked at for changes, unless looking takes over a hundredth of that.
const POLL: Duration = Duration::from_millis(500);

/// It reads the project twice a second, which is not worth logging.
pub const POLLING_THREAD: &str = "polling";

type Context = RequestContext<RoleServer>;
type Page = Option<PaginatedRequestParams>;
type Answer<T> = Result<T, ErrorData>;

struct Server {
    state: Arc<ServedProject>,
    versions: watch::Receiver<Fingerprint>,
}

/// Serves `project` on stdin and stdout until the client leaves.
pub fn serve(project: &Project) -> Result<()> {
    let failed =
        |cause: &dyn std::fmt::Display| Error::environment(format!("the MCP connection failed: {cause}"));
    let state = Arc::new(ServedProject::new(project));
    let (sender, versions) = watch::channel(state.version());
    let watched = state.clone();
    let poll = move || {
        let mut cost = Duration::ZERO;
        loop {
            std::thread::sleep(POLL.max(cost * 100));
            let (start, version) = (Instant::now(), watched.version());
            cost = start.elapsed();
            sender.send_if_modified(|known| std::mem::replace(known, version.clone()) != version);
        }
    };
    std::thread::Builder::new()
        .name(POLLING_THREAD.to_owned())
        .spawn(poll)
        .map_err(|cause| failed(&cause))?;
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .max_blocking_threads(6)
        .build()
        .map_err(|cause| failed(&cause))?;
    let served = runtime.block_on(async {
        match (Server { state, versions }).serve(rmcp::transport::stdio()).await {
            Ok(service) => service.waiting().await.map(drop).map_err(|cause| failed(&cause)),
            Err(rmcp::service::ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(cause) => Err(failed(&cause)),
        }
    });
    runtime.shutdown_background();
    served
}

fn typed<T: DeserializeOwned>(value: Value) -> Answer<T> {
    serde_json::from_value(value).map_err(|cause| ErrorData::internal_error(cause.to_string(), None))
}

impl Server {
    /// Runs `work`, which reads files and may fetch, off the thread that serves the connection.
    async fn answer<T: DeserializeOwned>(
        &self,
        work: impl FnOnce(ProjectView) -> Result<Value> + Send + 'static,
    ) -> Answer<T> {
        let state = self.state.clone();
        match tokio::task::spawn_blocking(move || work(state.view(Network::LockedOnly))).await {
            Ok(Ok(value)) => typed(value),
            Ok(Err(error)) if error.kind == ErrorKind::Usage => {
                Err(ErrorData::invalid_params(error.to_string(), None))
            }
            Ok(Err(error)) => Err(ErrorData::internal_error(error.to_string(), None)),
            Err(cause) => Err(ErrorData::internal_error(cause.to_string(), None)),
        }
    }

    fn changes(&self) -> watch::Receiver<Fingerprint> {
        let mut versions = self.versions.clone();
        versions.mark_unchanged();
        versions
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let lists = json!({"listChanged": true});
        let capabilities = json!({
            "tools": {}, "prompts": lists, "resources": lists, "completions": {}, "logging": {},
            "extensions": {rmcp::model::SKILLS_EXTENSION_ID: {}},
        });
        ServerConfig::new(typed::<ServerCapabilities>(capabilities).unwrap_or_default())
            .with_server_info(rmcp::model::Implementation::new("navyk", env!("CARGO_PKG_VERSION")))
            .with_instructions("This repository's skills. Before a task, call find_skills; if one fits, call render_skill and follow it.")
    }

    async fn list_tools(&self, _: Page, _: Context) -> Answer<ListToolsResult> {
        typed(tools::list())
    }

    async fn call_tool(&self, request: CallToolRequestParams, _: Context) -> Answer<CallToolResponse> {
        self.answer::<CallToolResult>(move |view| {
            tools::call(view, &request.name, request.arguments.unwrap_or_default())
        })
        .await
        .map(Into::into)
    }

    async fn list_prompts(&self, _: Page, _: Context) -> Answer<ListPromptsResult> {
        self.answer(|view| prompts::list(&view)).await
    }

    async fn get_prompt(&self, request: GetPromptRequestParams, _: Context) -> Answer<GetPromptResponse> {
        self.answer::<GetPromptResult>(move |view| {
            prompts::get(&view, &request.name, request.arguments.unwrap_or_default())
        })
        .await
        .map(Into::into)
    }

    async fn complete(&self, request: CompleteRequestParams, _: Context) -> Answer<CompleteResult> {
        let Reference::Prompt(prompt) = request.r#ref else { return Ok(CompleteResult::default()) };
        self.answer(move |view| {
            prompts::complete(&view, &prompt.name, &request.argument.name, &request.argument.value)
        })
        .await
    }

    async fn list_resources(&self, _: Page, _: Context) -> Answer<ListResourcesResult> {
        self.answer(|view| resources::list(&view)).await
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        _: Context,
    ) -> Answer<ReadResourceResponse> {
        self.answer::<ReadResourceResult>(move |view| resources::read(&view, &request.uri))
            .await
            .map(Into::into)
    }

    async fn list_skills(&self, _: Page, _: Context) -> Answer<ListSkillsResult> {
        self.answer(|view| resources::list_skills(&view)).await
    }

    async fn get_skill(&self, request: GetSkillRequestParams, _: Context) -> Answer<GetSkillResult> {
        self.answer(move |view| resources::get_skill(&view, &request.uri)).await
    }

    fn accepted_subscription_filter(&self, requested: &SubscriptionFilter) -> Option<SubscriptionFilter> {
        Some(requested.clone())
    }

    /// Clients of the newer generation subscribe to changes.
    async fn listen(&self, context: SubscriptionContext) -> Answer<()> {
        let mut changes = self.changes();
        while tokio::select! { () = context.cancelled() => false, changed = changes.changed() => changed.is_ok() }
        {
            // The sink refuses what the client did not ask for.
            let _ = context.sink().notify_prompt_list_changed().await;
            let _ = context.sink().notify_resource_list_changed().await;
        }
        Ok(())
    }

    /// Clients of the older one are simply told.
    #[expect(deprecated, reason = "the older generation has logging, and the newer does not")]
    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        let mut changes = self.changes();
        tokio::spawn(async move {
            while changes.changed().await.is_ok() {
                let trouble = changes.borrow().trouble.clone();
                if let Some(Ok(message)) = trouble
                    .map(|trouble| typed(json!({"level": "error", "logger": "navyk", "data": trouble})))
                {
                    let _ = context.peer.notify_logging_message(message).await;
                }
                let _ = context.peer.notify_prompt_list_changed().await;
                let _ = context.peer.notify_resource_list_changed().await;
            }
        });
    }

    /// navyk logs only errors, which every level lets through.
    #[expect(deprecated, reason = "the older generation has logging, and the newer does not")]
    async fn set_level(&self, _: rmcp::model::SetLevelRequestParams, _: Context) -> Answer<()> {
        Ok(())
    }
}

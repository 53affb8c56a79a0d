//! Answers the protocol's requests, and finds out the client's roots.

#![expect(deprecated, reason = "rmcp deprecates roots, but clients still send them")]

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, Implementation, InputRequest, InputRequiredResult,
    ListRootsRequest, ListRootsResult, ListToolsResult, PaginatedRequestParams, ServerCapabilities,
    ServerConfig,
};
use rmcp::service::{NotificationContext, RequestContext, ServiceError};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use tokio::sync::{Mutex, RwLock};

use super::Roots;
use super::bounds::abridge;
use super::failure::Failure;
use super::tools::{self, Effect};
use super::wire::Flaw;
use crate::state::State;

const INSTRUCTIONS: &str = "\
These tools read, search and edit text files in any encoding (GBK, Big5, Shift_JIS, UTF-16, \
windows-1252 and others) and with any line endings. You always read and write plain Unicode with \
LF. Each file keeps its encoding, BOM and line endings, and lines that you do not change keep \
their bytes. Outside a utf8fs mount, use them instead of built-in file tools for every file that \
may not be UTF-8: built-in tools destroy such text. Leave `encoding` out unless you mean to \
convert a file or its detection is wrong. A character that a file's encoding cannot hold, such as \
an emoji in GBK, refuses the save: remove it or write it as an escape. If a write inside a utf8fs \
mount fails with EILSEQ (\"Invalid or incomplete multibyte or wide character\"), call get_status \
to learn why. Relative paths start at the first root.";

const ROOTS_PATIENCE: Duration = Duration::from_secs(10);
const ROOTS_KEY: &str = "roots";

pub struct Server {
    state: State,
    /// From the command line.
    fixed_roots: Option<Arc<Roots>>,
    client_roots: Mutex<Option<Arc<Roots>>>,
    roots_have_changed: AtomicBool,
    /// First come, first served: a call sees every save that was asked for before it.
    turns: RwLock<()>,
}

impl Server {
    pub fn new(roots: Option<Roots>, state: State) -> Self {
        Self {
            state,
            fixed_roots: roots.map(Arc::new),
            client_roots: Mutex::default(),
            roots_have_changed: AtomicBool::new(false),
            turns: RwLock::default(),
        }
    }

    /// None if the client has to repeat the call with its roots.
    async fn roots(
        &self,
        request: &CallToolRequestParams,
        context: &RequestContext<RoleServer>,
    ) -> Result<Option<Arc<Roots>>, Failure> {
        if self.fixed_roots.is_some() {
            return Ok(self.fixed_roots.clone());
        }
        let has_roots = context.client_capabilities().is_some_and(|client| client.roots.is_some());
        let open = |listed: ListRootsResult| {
            let uris: Vec<String> = listed.roots.into_iter().map(|root| root.uri).collect();
            Roots::of_client(&uris, &self.state).map(Arc::new)
        };
        // Versions with no handshake have no requests to the client either.
        if has_roots && context.protocol_version().is_some_and(|v| !v.has_initialize()) {
            let answer = request.input_responses.as_ref().and_then(|all| all.get(ROOTS_KEY));
            let listed = answer.map(|answer| serde_json::from_value(answer.clone()));
            return listed.map(|listed| open(listed.map_err(no_roots)?)).transpose();
        }
        let mut known = self.client_roots.lock().await;
        if self.roots_have_changed.swap(false, Ordering::Relaxed) || known.is_none() {
            *known = None;
            let listed = if has_roots { ask_for_roots(context).await? } else { Default::default() };
            *known = Some(open(listed)?);
        }
        Ok(known.clone())
    }
}

async fn ask_for_roots(context: &RequestContext<RoleServer>) -> Result<ListRootsResult, Failure> {
    match tokio::time::timeout(ROOTS_PATIENCE, context.peer.list_roots()).await.map_err(no_roots)? {
        // A client that declines has no roots.
        Err(ServiceError::McpError(_)) => Ok(ListRootsResult::default()),
        listed => listed.map_err(no_roots),
    }
}

fn no_roots(cause: impl std::fmt::Display) -> Failure {
    Failure(format!(
        "the client did not list its roots ({cause}); try again, or ask the user to name one, as \
         in `utf8fs mcp ROOT`"
    ))
}

/// Text that had to be mended is good enough to search for, but never to be saved.
fn check_flaw(flaw: Option<&Flaw>, effect: Effect) -> Result<(), Failure> {
    match (flaw, effect) {
        (Some(Flaw::InvalidUtf8), _) => {
            Err(Failure::new("the request is not valid UTF-8; send it again in UTF-8"))
        }
        (Some(Flaw::LoneSurrogate), Effect::Replaces | Effect::Edits) => Err(Failure::new(
            "the request holds an unpaired surrogate escape, which is half of a character, so \
             nothing was written; send the whole character or leave it out",
        )),
        _ => Ok(()),
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("utf8fs", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(tools::ALL.iter().map(|t| (t.describe)()).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let Some(tool) = tools::ALL.iter().find(|tool| tool.name == request.name) else {
            let name = abridge(&request.name, 200);
            let problem = format!("unknown tool {name:?}; tools/list names the tools");
            return Err(ErrorData::invalid_params(problem, None));
        };
        let _turn = match tool.effect {
            Effect::Reads => (Some(self.turns.read().await), None),
            _ => (None, Some(self.turns.write().await)),
        };
        let roots = match check_flaw(context.extensions.get(), tool.effect) {
            Ok(()) => self.roots(&request, &context).await,
            Err(failure) => Err(failure),
        };
        let outcome = match roots {
            Err(failure) => Err(failure),
            Ok(None) => {
                let wanted =
                    (ROOTS_KEY.into(), InputRequest::ListRoots(ListRootsRequest::default()));
                return Ok(InputRequiredResult::new(Some([wanted].into()), None).into());
            }
            Ok(_) if context.ct.is_cancelled() => Err(Failure::new("the call was cancelled")),
            Ok(Some(roots)) => {
                let run = move || (tool.run)(&roots, request.arguments.unwrap_or_default());
                let ran = tokio::task::spawn_blocking(run).await;
                ran.map_err(|error| ErrorData::internal_error(error.to_string(), None))?
            }
        };
        Ok(tools::result(outcome).into())
    }

    async fn on_roots_list_changed(&self, _: NotificationContext<RoleServer>) {
        self.roots_have_changed.store(true, Ordering::Relaxed);
    }
}

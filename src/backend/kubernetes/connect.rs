//! A client from a kubeconfig in a Secret.
//!
//! Whoever may write that Secret must not gain the controller's process or its files, such as its own token.

use std::collections::BTreeMap;

use anyhow::{Context, anyhow, bail};
use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::{Client, Config};

const KEY: &str = "kubeconfig";

pub fn kubeconfig(mut secret: BTreeMap<String, Vec<u8>>) -> anyhow::Result<Vec<u8>> {
    let found = if secret.len() == 1 { secret.into_values().next() } else { secret.remove(KEY) };
    found.with_context(|| format!("it needs a key named {KEY}, or one key only"))
}

pub async fn client(bytes: &[u8]) -> anyhow::Result<Client> {
    let mut config = Config::from_custom_kubeconfig(parse(bytes)?, &KubeConfigOptions::default()).await?;
    // The client's own retries can block for minutes, and would send a write after the lease has gone.
    config.default_retry = false;
    Ok(Client::try_from(config)?)
}

fn parse(bytes: &[u8]) -> anyhow::Result<Kubeconfig> {
    // The parser's own message quotes the text, which holds credentials.
    let mut file = Kubeconfig::from_yaml(&encoding_rs::UTF_8.decode(bytes).0)
        .map_err(|_| anyhow!("it holds no kubeconfig; check that it is YAML, and not encoded twice"))?;
    let clusters = file.clusters.iter().filter_map(|named| named.cluster.as_ref());
    let users = file.auth_infos.iter().filter_map(|named| named.auth_info.as_ref());
    for user in users.clone() {
        if let Some(field) =
            first_set([("exec", user.exec.is_some()), ("auth-provider", user.auth_provider.is_some())])
        {
            bail!(
                "its kubeconfig has {field}, which may run a command; give it a token or a client certificate instead"
            );
        }
    }
    let files = users.flat_map(|user| {
        [
            ("tokenFile", user.token_file.is_some()),
            ("client-certificate", user.client_certificate.is_some()),
            ("client-key", user.client_key.is_some()),
        ]
    });
    let authorities =
        clusters.map(|cluster| ("certificate-authority", cluster.certificate_authority.is_some()));
    if let Some(field) = first_set(files.chain(authorities)) {
        bail!("its kubeconfig has {field}, which names a local file; put the contents inline instead");
    }
    if let (None | Some(""), [only]) = (file.current_context.as_deref(), file.contexts.as_slice()) {
        file.current_context = Some(only.name.clone());
    }
    Ok(file)
}

fn first_set(fields: impl IntoIterator<Item = (&'static str, bool)>) -> Option<&'static str> {
    fields.into_iter().find_map(|(name, is_set)| is_set.then_some(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(cluster: &str, user: &str) -> String {
        format!(
            "clusters: [{{name: c, cluster: {{server: 'https://127.0.0.1:1', {cluster}}}}}]\n\
             users: [{{name: u, user: {{{user}}}}}]\ncontexts: [{{name: only, context: {{cluster: c, user: u}}}}]\n"
        )
    }

    #[test]
    fn refuses_a_command_or_a_file() {
        for (cluster, user, cause) in [
            ("", "exec: {command: aws}", "exec, which may run a command"),
            ("", "auth-provider: {name: gcp, config: {cmd-path: gcloud}}", "auth-provider, which may run"),
            ("", "tokenFile: token", "tokenFile, which names a local file"),
            ("", "client-certificate: a.crt", "client-certificate, which names"),
            ("", "client-key: a.key", "client-key, which names"),
            ("certificate-authority: ca.crt", "token: t", "certificate-authority, which names"),
        ] {
            let message = parse(text(cluster, user).as_bytes()).unwrap_err().to_string();
            assert!(message.contains(cause), "{message}");
        }
    }

    #[test]
    fn reads_a_file_as_windows_saves_it() {
        let text = format!("\u{feff}{}", text("", "token: t").replace('\n', "\r\n"));
        let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [text.as_bytes(), &utf16] {
            assert_eq!(parse(bytes).unwrap().current_context.as_deref(), Some("only"));
        }
    }

    #[test]
    fn a_message_never_quotes_the_secret() {
        let message = format!("{:#}", parse(b"users: [{name: u, user: {token: hunter2}").unwrap_err());
        assert!(message.contains("no kubeconfig") && !message.contains("hunter2"), "{message}");
    }

    #[test]
    fn takes_the_named_key_or_the_only_one() {
        let secret =
            |keys: &[&str]| keys.iter().map(|key| (key.to_string(), key.as_bytes().to_vec())).collect();
        assert_eq!(kubeconfig(secret(&["value"])).unwrap(), b"value");
        assert_eq!(kubeconfig(secret(&["a", "kubeconfig"])).unwrap(), b"kubeconfig");
        assert!(kubeconfig(secret(&["a", "b"])).unwrap_err().to_string().contains("a key named kubeconfig"));
    }
}

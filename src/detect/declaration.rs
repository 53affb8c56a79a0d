//! What a text says of its own encoding.

use memchr::memmem;

use super::HEAD_LEN;
use crate::text::Encoding;

/// The encoding named by an XML prolog, a `coding:` line, `@charset`, JSP's `pageEncoding`,
/// `<meta>` or `#pragma code_page`. The bytes may not bear it out.
pub fn declaration(bytes: &[u8]) -> Option<Encoding> {
    let body = bytes.strip_prefix(Encoding::Utf8.bom()).unwrap_or(bytes);
    let head = body[..body.len().min(HEAD_LEN)].to_ascii_lowercase();
    let start = head.trim_ascii_start();
    xml_prolog(start)
        .or_else(|| coding_line(&head))
        .or_else(|| label(start.strip_prefix(b"@charset")?))
        .or_else(|| in_tags(&head, b"<%@", b"pageencoding"))
        .or_else(|| in_tags(&head, b"<%@", b"charset"))
        .or_else(|| in_tags(&head, b"<meta", b"charset"))
        .or_else(|| code_page_pragma(&head))
}

fn xml_prolog(start: &[u8]) -> Option<Encoding> {
    value_of(up_to_tag_end(start.strip_prefix(b"<?xml")?), b"encoding")
}

/// Python, Ruby and Emacs write `coding:`, and vim `fileencoding=`, in a comment.
fn coding_line(head: &[u8]) -> Option<Encoding> {
    const COMMENTS: [&[u8]; 8] = [b"#", b"//", b"/*", b"--", b";", b"%", b"\" ", b"<!--"];
    let lines = head.split(|&byte| byte == b'\n').take(2).map(<[u8]>::trim_ascii_start);
    lines
        .filter(|line| COMMENTS.iter().any(|comment| line.starts_with(comment)))
        .find_map(|line| value_of(line, b"coding").or_else(|| value_of(line, b"fenc")))
}

/// Markup inside a program's strings describes its output, so the file must start as markup.
fn in_tags(head: &[u8], opening: &[u8], key: &[u8]) -> Option<Encoding> {
    let is_markup = head.trim_ascii_start().starts_with(b"<");
    let mut tags = memmem::find_iter(if is_markup { head } else { &[] }, opening);
    tags.find_map(|at| value_of(up_to_tag_end(&head[at..]), key))
}

fn code_page_pragma(head: &[u8]) -> Option<Encoding> {
    const KEY: &[u8] = b"code_page";
    memmem::find_iter(head, KEY).find_map(|at| {
        let line = head[..at].rsplit(|&byte| byte == b'\n').next()?;
        let directive = line.trim_ascii().strip_prefix(b"#")?.trim_ascii_start();
        let argument = head[at + KEY.len()..].trim_ascii_start().strip_prefix(b"(")?;
        label(argument).filter(|_| directive == b"pragma")
    })
}

fn up_to_tag_end(text: &[u8]) -> &[u8] {
    &text[..memchr::memchr(b'>', text).unwrap_or(text.len())]
}

/// The label after `key=` or `key:`.
fn value_of(text: &[u8], key: &[u8]) -> Option<Encoding> {
    memmem::find_iter(text, key).find_map(|at| match text[at + key.len()..].trim_ascii_start() {
        [b'=' | b':', value @ ..] => label(value),
        _ => None,
    })
}

fn label(text: &[u8]) -> Option<Encoding> {
    let start = text.iter().position(|byte| !b" \t\"'".contains(byte))?;
    let is_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"-_".contains(byte);
    let name = std::str::from_utf8(text[start..].split(|byte| !is_name(byte)).next()?).ok()?;
    // Emacs appends the line ending.
    let bare = ["-unix", "-dos", "-mac"].iter().find_map(|ending| name.strip_suffix(ending));
    bare.unwrap_or(name).parse().ok()
}

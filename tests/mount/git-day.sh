#!/usr/bin/env bash
# A day's work in the repository here, on three GBK files with CRLF. Prints what git says on the way.
# usage: git-day.sh view|stored FILE FILE FILE
#   view    edit in UTF-8 with LF, as in a mount
#   stored  make the same edits in GBK with CRLF, as on the plain disk
set -euo pipefail
side=$1 first=$2 second=$3 third=$4
patch=$(mktemp)
trap 'rm -f "$patch"' EXIT

# edit FILE SED-COMMAND: the command ends with a line of text to insert.
edit() {
    if [[ $side == view ]]; then
        sed -i "$2" "$1"
    else
        LC_ALL=C sed -i "$(iconv -f utf-8 -t gbk <<<"$2")"$'\r' "$1"
    fi
}

git status --porcelain
edit "$first" '1i // 第一处修改'
git status --porcelain
git diff --numstat
git add "$first"
git commit -qm 'First change'

edit "$second" '1i // 暂时搁置'
git stash -q
git status --porcelain
git stash pop -q
edit "$third" '1i // 只搁置一个'
printf 'y\nn\n' | git stash -q -p >/dev/null
git diff --numstat
git stash pop -q
git commit -qam 'Stashed changes'

git branch side
edit "$first" '1c // 主线的写法'
git commit -qam 'On the main line'
git switch -q side
edit "$first" '1c // 分支的写法'
git commit -qam 'On the side'
git switch -q -
git merge side || true
edit "$first" '/^<<<<<<< /,/^>>>>>>> /c // 两边都要'
git commit -qam 'Merge'

git switch -qc topic HEAD~1
edit "$second" '2i // 变基之前'
git commit -qam 'On a topic'
git rebase -q '@{-1}'

git worktree add -q -b other tree
edit "tree/$third" '1i // 另一个工作树'
git -C tree commit -qam 'In a worktree'
git merge -q other

edit "$second" '1i // 做成补丁'
git diff >"$patch"
git apply -R "$patch"
git status --porcelain
git apply --whitespace=nowarn "$patch"
git mv "$third" "$third.moved"
git commit -qam 'From a patch'

git log -n 12 --all --topo-order --format='%T %s'
git status --porcelain

name: tabhutch
arch: ${ARCH}
version: ${VERSION}
section: web
maintainer: The tabhutch authors <tabhutch@users.noreply.github.com>
homepage: https://github.com/tabhutch/tabhutch
license: Apache-2.0
description: |-
  Self-hosted browser server
  Gives each CDP connection a fresh Chromium of its own, in a jail.

contents:
  - {src: "${BINARY}", dst: /usr/bin/tabhutch, expand: true, file_info: {mode: 0755}}
  - {src: deploy/tabhutch.service, dst: /usr/lib/systemd/system/tabhutch.service, file_info: {mode: 0644}}
  - {src: deploy/tabhutch-memory.service, dst: /usr/lib/systemd/system/tabhutch-memory.service, file_info: {mode: 0644}}
  # It may come to hold the token, so its folder is closed to other users.
  - {src: tabhutch.example.yml, dst: /etc/tabhutch/tabhutch.yml, type: config|noreplace, file_info: {mode: 0644}}
  - {dst: /etc/tabhutch, type: dir, file_info: {mode: 0750, group: tabhutch}}
  - {src: dist/completions/tabhutch.bash, dst: /usr/share/bash-completion/completions/tabhutch}
  - {src: dist/completions/tabhutch.fish, dst: /usr/share/fish/vendor_completions.d/tabhutch.fish}
  - {src: dist/completions/tabhutch.zsh, dst: /usr/share/zsh/vendor-completions/_tabhutch, packager: deb}
  - {src: dist/completions/tabhutch.zsh, dst: /usr/share/zsh/site-functions/_tabhutch, packager: rpm}
  - {src: LICENSE, dst: /usr/share/doc/tabhutch/copyright, packager: deb, file_info: {mode: 0644}}
  - {src: LICENSE, dst: /usr/share/licenses/tabhutch/LICENSE, type: license, packager: rpm, file_info: {mode: 0644}}

scripts:
  preinstall: deploy/package/preinstall.sh
  postinstall: deploy/package/postinstall.sh
  preremove: deploy/package/preremove.sh

overrides:
  deb:
    depends: [passwd]
    # Ubuntu's chromium is a snap, which cannot run in the jail.
    recommends: [ca-certificates, chromium-headless-shell, fonts-liberation]
    suggests: [chromium, xvfb, ffmpeg, libnss3-tools, fonts-noto-core, fonts-noto-cjk, fonts-noto-color-emoji]
  rpm:
    depends: [shadow-utils]
    recommends: [ca-certificates, chromium-headless, liberation-sans-fonts]

rpm:
  buildhost: localhost

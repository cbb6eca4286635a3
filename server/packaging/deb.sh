#!/bin/sh
# Makes a Debian package of the files installed under ./root, and leaves it in the folder above.
set -eu
umask 022
program=root/usr/bin/glidercast

strip --remove-section=.comment "$program"
gzip -9n root/usr/share/man/man1/glidercast.1

# dpkg-shlibdeps insists on a source package's layout, though it reads nothing from it.
mkdir debian root/DEBIAN
touch debian/control
libraries=$(dpkg-shlibdeps -O "$program")

# Drivers are loaded at run time, so no tool finds them. Mesa's also serve a machine with no GPU.
cat >root/DEBIAN/control <<END
Package: glidercast
Version: $("$program" --version | cut -d ' ' -f 2)
Architecture: $(dpkg --print-architecture)
Maintainer: ${DEBFULLNAME:-Local build} <${DEBEMAIL:-root@localhost}>
Installed-Size: $(du -sk root/usr | cut -f 1)
Depends: ${libraries#shlibs:Depends=}, libegl-mesa0, libgl1-mesa-dri
Suggests: nats-server, nginx
Section: science
Priority: optional
Description: shared Game of Life on the GPU, watched from browsers
 A headless server that steps one huge cellular automaton with OpenGL ES
 compute shaders, and streams it over WebSocket to many WebGL2 viewers, who
 can draw in it and steer it together.
END
dpkg-deb --root-owner-group --build root ..

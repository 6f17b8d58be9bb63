// Command release builds an archive of beacon for each system, and their checksums. The same commit and Go version give
// the same bytes.
package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing/fstest"
	"time"

	"github.com/alecthomas/kong"

	"beacon/runtime/protocol"
)

type options struct {
	Out     string   `default:"dist" help:"The folder for the archives."`
	Targets []string `default:"linux/amd64,linux/arm64,darwin/amd64,darwin/arm64,windows/amd64,windows/arm64" help:"Systems, as GOOS/GOARCH."`
}

func main() {
	var o options
	command := kong.Parse(&o, kong.Name("release"), kong.Description("Build release archives. Run it in the repository's root: go run ./cmd/release"))
	command.FatalIfErrorf(o.release())
}

func (o *options) release() error {
	if err := os.MkdirAll(o.Out, 0o755); err != nil {
		return err
	}
	var sums []byte
	for _, target := range o.Targets {
		name, archive, err := build(target)
		if err != nil {
			return fmt.Errorf("%s: %w", target, err)
		}
		if err := os.WriteFile(filepath.Join(o.Out, name), archive, 0o644); err != nil {
			return err
		}
		fmt.Println(filepath.Join(o.Out, name))
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(archive), name)
	}
	return os.WriteFile(filepath.Join(o.Out, "SHA256SUMS"), sums, 0o644)
}

func build(target string) (name string, archive []byte, err error) {
	system, processor, _ := strings.Cut(target, "/")
	dir, err := os.MkdirTemp("", "beacon-release-")
	if err != nil {
		return "", nil, err
	}
	defer os.RemoveAll(dir)
	program, ending, pack := "beacon", ".tar.gz", packTar
	if system == "windows" {
		program, ending, pack = "beacon.exe", ".zip", packZip
	}
	compile := exec.Command("go", "build", "-trimpath", "-buildvcs=auto", "-ldflags=-s -w", "-o", filepath.Join(dir, program), "./cmd/beacon")
	compile.Env, compile.Stderr = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+processor), os.Stderr
	if err := compile.Run(); err != nil {
		return "", nil, err
	}
	name = strings.Join([]string{"beacon", protocol.Version, system, processor}, "_")
	stamp := time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)
	files := fstest.MapFS{name: {Mode: fs.ModeDir | 0o755, ModTime: stamp}}
	for file, mode := range map[string]fs.FileMode{filepath.Join(dir, program): 0o755, "README.md": 0o644, "CHANGELOG.md": 0o644} {
		content, err := os.ReadFile(file)
		if err != nil {
			return "", nil, err
		}
		files[name+"/"+filepath.Base(file)] = &fstest.MapFile{Data: content, Mode: mode, ModTime: stamp}
	}
	var packed bytes.Buffer
	err = pack(&packed, files)
	return name + ending, packed.Bytes(), err
}

func packTar(to io.Writer, files fs.FS) error {
	compressed := gzip.NewWriter(to)
	archive := tar.NewWriter(compressed)
	return errors.Join(archive.AddFS(files), archive.Close(), compressed.Close())
}

func packZip(to io.Writer, files fs.FS) error {
	archive := zip.NewWriter(to)
	return errors.Join(archive.AddFS(files), archive.Close())
}

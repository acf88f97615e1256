package vault

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path"
	"regexp"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

// ErrUnavailable says that the bucket could not be used just now.
var ErrUnavailable = errors.New("the bucket is unavailable")

// Bucket is the Shelf of a fleet, in S3 or the like.
type Bucket struct {
	client       *minio.Client
	name, prefix string
	// spool is a folder for blobs on their way there.
	spool string
	// loose holds since when each blob has been seen to be unreferenced.
	loose map[string]time.Time
}

// OpenBucket takes s3://bucket/prefix, with the parameters endpoint and region. The credentials are found as AWS's tools find them.
func OpenBucket(ctx context.Context, address, spool string) (*Bucket, error) {
	given, err := url.Parse(address)
	if err != nil || given.Scheme != "s3" || given.Host == "" || given.User != nil {
		return nil, errors.New("it must be s3://bucket/prefix, with the credentials in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
	}
	query := given.Query()
	endpoint, err := url.Parse(cmp.Or(query.Get("endpoint"), "https://s3.amazonaws.com"))
	region := query.Get("region")
	query.Del("endpoint")
	if query.Del("region"); err != nil || len(query) > 0 || endpoint.Scheme != "https" && endpoint.Scheme != "http" {
		return nil, errors.New("its parameters are endpoint, as https://host:port, and region")
	}
	transport, err := minio.DefaultTransport(endpoint.Scheme == "https")
	if err != nil {
		return nil, err
	}
	transport.ResponseHeaderTimeout = 20 * time.Second
	b := &Bucket{name: given.Host, prefix: strings.TrimLeft(path.Clean("/"+given.Path)+"/", "/"), spool: spool}
	b.client, err = minio.New(endpoint.Host, &minio.Options{
		Secure: endpoint.Scheme == "https", Region: region, Transport: transport, MaxRetries: 3,
		Creds: credentials.NewChainCredentials([]credentials.Provider{&credentials.EnvAWS{}, &credentials.FileAWSCredentials{}, &credentials.IAM{}}),
	})
	if err != nil {
		return nil, err
	}
	if exists, err := b.client.BucketExists(ctx, b.name); err != nil || !exists {
		return nil, cmp.Or(err, fmt.Errorf("there is no bucket %s; make it first", b.name))
	}
	return b, nil
}

func unavailable(err error) error {
	if err == nil {
		return nil
	}
	// The error of a request repeats its address.
	if request := new(url.Error); errors.As(err, &request) {
		err = request.Err
	}
	return fmt.Errorf("%w: %w", ErrUnavailable, err)
}

// Put implements Shelf. A file's known size lets it be sent with little memory, and sent again.
func (b *Bucket) Put(ctx context.Context, id string, fill func(io.Writer) error) error {
	file, err := os.CreateTemp(b.spool, "blob-")
	if err != nil {
		return err
	}
	defer file.Close()
	if err := cmp.Or(os.Remove(file.Name()), fill(file)); err != nil {
		return err
	}
	size, err := file.Seek(0, io.SeekCurrent)
	if err == nil {
		_, err = b.client.PutObject(ctx, b.name, b.prefix+id, io.NewSectionReader(file, 0, size), size, minio.PutObjectOptions{})
	}
	return unavailable(err)
}

// Get implements Shelf.
func (b *Bucket) Get(id string) (io.ReadCloser, error) {
	body, _, _, err := minio.Core{Client: b.client}.GetObject(context.Background(), b.name, b.prefix+id, minio.GetObjectOptions{})
	if minio.ToErrorResponse(err).StatusCode == http.StatusNotFound {
		return nil, fs.ErrNotExist
	} else if err != nil {
		return nil, unavailable(err)
	}
	return download{body}, nil
}

// download tells a broken connection from a damaged blob.
type download struct{ io.ReadCloser }

func (d download) Read(p []byte) (int, error) {
	// One that stalls is ended.
	defer time.AfterFunc(time.Minute, func() { _ = d.Close() }).Stop()
	n, err := d.ReadCloser.Read(p)
	if err != io.EOF { //nolint:errorlint // readers give it bare
		err = unavailable(err)
	}
	return n, err
}

// Remove implements Shelf.
func (b *Bucket) Remove(id string) error {
	return unavailable(b.client.RemoveObject(context.Background(), b.name, b.prefix+id, minio.RemoveObjectOptions{}))
}

// blobID keeps whatever else is under the prefix from being collected.
var blobID = regexp.MustCompile(`^[a-z2-7]{26}$`)

// Collect deletes the blobs that every call in the last hour has found unreferenced. One caller must make them all.
func (b *Bucket) Collect(ctx context.Context, unreferenced func(context.Context, []string) ([]string, error), now time.Time) error {
	loose := map[string]time.Time{}
	sift := func(page []string) error {
		page, err := unreferenced(ctx, page)
		for _, id := range page {
			if loose[id] = cmp.Or(b.loose[id], now); now.Sub(loose[id]) > grace && err == nil {
				err = b.Remove(id)
			}
		}
		return err
	}
	var page []string
	for object := range b.client.ListObjectsIter(ctx, b.name, minio.ListObjectsOptions{Prefix: b.prefix}) {
		if object.Err != nil {
			return unavailable(object.Err)
		}
		if id := strings.TrimPrefix(object.Key, b.prefix); blobID.MatchString(id) {
			page = append(page, id)
		}
		if len(page) == 1000 {
			if err := sift(page); err != nil {
				return err
			}
			page = nil
		}
	}
	err := sift(page)
	b.loose = loose
	return err
}

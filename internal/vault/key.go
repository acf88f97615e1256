package vault

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"errors"
	"fmt"

	"filippo.io/age"
)

// Key encrypts all that is stored. It is an age recipient and identity.
type Key struct {
	aead   cipher.AEAD
	secret []byte
	// Fingerprint tells keys apart, and gives nothing of one away.
	Fingerprint string
}

// minSecret is enough for a random secret in any usual alphabet. A secret is not stretched, so it must be random.
const minSecret = 26

// NewKey derives a Key from a secret.
func NewKey(secret string) (*Key, error) {
	if len(secret) < minSecret {
		return nil, fmt.Errorf("a key must be at least %d random characters; `openssl rand -base64 32` makes one", minSecret)
	}
	derived, err := hkdf.Key(sha256.New, []byte(secret), nil, "tabhutch storage 1", 32+16)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(derived[:32])
	if err != nil {
		return nil, err
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	return &Key{aead, []byte(secret), fmt.Sprintf("%x", derived[32:])}, err
}

// Derive gives bytes for another purpose, which tell nothing of the key.
func (k *Key) Derive(purpose string, length int) []byte {
	derived, _ := hkdf.Key(sha256.New, k.secret, nil, "tabhutch "+purpose+" 1", length) // NewKey has taken the secret
	return derived
}

// Seal encrypts a record. It unseals only with the same label, so that it cannot be passed off as another's.
func (k *Key) Seal(label string, plain []byte) []byte {
	return k.aead.Seal(nil, nil, plain, []byte(label))
}

// Unseal undoes Seal.
func (k *Key) Unseal(label string, sealed []byte) ([]byte, error) {
	plain, err := k.aead.Open(nil, nil, sealed, []byte(label))
	if err != nil {
		return nil, fmt.Errorf("%w: the record of %s is damaged", ErrUnreadable, label)
	}
	return plain, nil
}

const stanzaType = "tabhutch-1"

// Wrap implements age.Recipient.
func (k *Key) Wrap(fileKey []byte) ([]*age.Stanza, error) {
	return []*age.Stanza{{Type: stanzaType, Body: k.Seal(stanzaType, fileKey)}}, nil
}

// Unwrap implements age.Identity.
func (k *Key) Unwrap(stanzas []*age.Stanza) ([]byte, error) {
	if len(stanzas) == 1 && stanzas[0].Type == stanzaType {
		if fileKey, err := k.Unseal(stanzaType, stanzas[0].Body); err == nil {
			return fileKey, nil
		}
	}
	return nil, errors.New("it is damaged, or under another key")
}

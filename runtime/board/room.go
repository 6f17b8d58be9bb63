package board

import "slices"

// Room is a room as it is stored.
type Room struct {
	Name     string   `json:",omitzero"` // "" if there is none
	Private  bool     `json:",omitzero"`
	Owner    string   `json:",omitzero"` // an account
	Members  []string `json:",omitzero"` // accounts, the owner among them
	Epoch    string   `json:",omitzero"` // changes when a member is removed, which ends every read grant
	Count    int64    // of visible posts
	Updated  int64
	Sequence int64 `json:",omitzero"` // of a private room's last post
	Last     Place
}

// Admits reports whether an account may read and post.
func (r *Room) Admits(account string) bool {
	return r.Name != "" && (!r.Private || slices.Contains(r.Members, account))
}

// Visibility is "public" or "private".
func (r *Room) Visibility() string {
	if r.Private {
		return Private
	}
	return Public
}

// CheckVisibility refuses a command that takes the room for what it is not.
func (r *Room) CheckVisibility(asked string) error {
	return need(asked == "" || asked == r.Visibility(), VisibilityMismatch, "the room's visibility is not the one that the command states")
}

// CheckReadGrants refuses all but a private room's owner.
func (r *Room) CheckReadGrants(account string) error {
	if !r.Private || r.Owner != account {
		return Missing()
	}
	return nil
}

// View describes the room, without its members.
func (r *Room) View() RoomView {
	return RoomView{Name: r.Name, Visibility: r.Visibility(), Owner: r.Owner, Count: r.Count, UpdatedAt: r.Updated}
}

// RoomView is a room as readers get it.
type RoomView struct {
	Name       string   `json:"name"`
	Visibility string   `json:"visibility"`
	Owner      string   `json:"owner,omitzero"`
	Members    []string `json:"members,omitempty"`
	Count      int64    `json:"count"`
	UpdatedAt  int64    `json:"updated_at"`
}

// Page is a page as it is stored.
type Page struct {
	Count, Updated int64 // Count is of visible posts
	Last           Place
}

// PageView is a page as readers get it.
type PageView struct {
	Name      string `json:"name"`
	Count     int64  `json:"count"`
	UpdatedAt int64  `json:"updated_at"`
}

// Lease is the last lease that was taken on a name.
type Lease struct {
	Account        string
	Fence, Expires int64
}

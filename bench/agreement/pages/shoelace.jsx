import '@shoelace-style/shoelace/dist/themes/light.css';
import '@shoelace-style/shoelace';

document.body.innerHTML = `<h1>Account</h1>
<sl-breadcrumb label="Trail"><sl-breadcrumb-item href="#">Start</sl-breadcrumb-item><sl-breadcrumb-item>Here</sl-breadcrumb-item></sl-breadcrumb>
<sl-alert open closable><strong>Note:</strong> read the terms.</sl-alert>
<sl-input label="Email" required clearable help-text="Never shared"></sl-input><sl-input label="Password" type="password" password-toggle></sl-input>
<sl-textarea label="Notes"></sl-textarea><sl-input label="Day" type="date"></sl-input>
<sl-select label="Size"><sl-option value="s">Small</sl-option><sl-option value="l">Large</sl-option></sl-select>
<sl-checkbox>Agree</sl-checkbox><sl-switch>Wi-Fi</sl-switch>
<sl-radio-group label="Plan" value="free"><sl-radio value="free">Free</sl-radio><sl-radio value="pro">Pro</sl-radio></sl-radio-group>
<sl-radio-group label="Style" value="b"><sl-radio-button value="b">Bold</sl-radio-button><sl-radio-button value="i">Italic</sl-radio-button></sl-radio-group>
<sl-range label="Volume"></sl-range><sl-rating label="Stars" value="2"></sl-rating><sl-color-picker label="Tint"></sl-color-picker>
<sl-tab-group><sl-tab slot="nav" panel="1">First</sl-tab><sl-tab slot="nav" panel="2">Second</sl-tab><sl-tab-panel name="1">One</sl-tab-panel><sl-tab-panel name="2">Panel two</sl-tab-panel></sl-tab-group>
<sl-details summary="Details"><a href="#">More</a></sl-details>
<sl-button-group label="Mail"><sl-button>Inbox<sl-badge>9</sl-badge></sl-button><sl-button href="#">Help</sl-button><sl-button disabled>Soon</sl-button></sl-button-group>
<sl-tag removable>News</sl-tag><sl-copy-button value="x"></sl-copy-button><sl-avatar initials="AL" label="Ada"></sl-avatar><sl-progress-bar value="25" label="Upload"></sl-progress-bar><sl-divider></sl-divider>
<sl-tree><sl-tree-item expanded>Folders<sl-tree-item>Drafts</sl-tree-item><sl-tree-item>Sent</sl-tree-item></sl-tree-item></sl-tree>
<ul><li>Ada <sl-button size="small">Edit</sl-button></li></ul>
<sl-dropdown><sl-button slot="trigger" caret>Actions</sl-button>
  <sl-menu><sl-menu-item>Rename</sl-menu-item><sl-menu-item type="checkbox" checked>Pinned</sl-menu-item><sl-menu-item disabled>Archive</sl-menu-item></sl-menu></sl-dropdown>
<sl-button onclick="invite.show()">Open dialog</sl-button>
<sl-dialog id="invite" label="Invite">Who is it for?<sl-input label="Guest"></sl-input><sl-button slot="footer" onclick="invite.hide()">Cancel</sl-button></sl-dialog>`;

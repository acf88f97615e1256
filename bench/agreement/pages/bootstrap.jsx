import 'bootstrap/dist/css/bootstrap.css';
import 'bootstrap';

document.body.innerHTML = `
<nav class="navbar navbar-expand bg-body-tertiary"><a class="navbar-brand" href="#">Shop</a><ul class="navbar-nav">
  <li class="nav-item"><a class="nav-link active" aria-current="page" href="#">Home</a></li><li class="nav-item"><a class="nav-link disabled" aria-disabled="true">Soon</a></li>
  <li class="nav-item dropdown"><a class="nav-link dropdown-toggle" href="#" role="button" data-bs-toggle="dropdown" aria-expanded="false">Actions</a>
    <ul class="dropdown-menu"><li><h6 class="dropdown-header">File</h6></li><li><a class="dropdown-item" href="#">Rename</a></li><li><hr class="dropdown-divider"></li><li><button class="dropdown-item">Archive</button></li></ul></li></ul>
  <form class="d-flex" role="search"><input class="form-control" type="search" placeholder="Search" aria-label="Search"><button class="btn" type="button">Go</button></form></nav>
<main class="container"><h1>Account <small class="text-body-secondary">settings</small></h1>
<nav aria-label="breadcrumb"><ol class="breadcrumb"><li class="breadcrumb-item"><a href="#">Start</a></li><li class="breadcrumb-item active" aria-current="page">Account</li></ol></nav>
<div class="alert alert-warning alert-dismissible" role="alert"><strong>Note:</strong> read the <a href="#" class="alert-link">terms</a>.<button class="btn-close" data-bs-dismiss="alert" aria-label="Close"></button></div>
<form><div class="form-floating"><input type="email" class="form-control" id="email" placeholder="name@example.com"><label for="email">Email</label></div>
  <div class="input-group"><span class="input-group-text" id="at">@</span><input class="form-control" placeholder="Username" aria-describedby="at"></div>
  <label for="secret" class="form-label">Password</label><input type="password" id="secret" class="form-control"><label for="notes">Notes</label><textarea class="form-control" id="notes"></textarea>
  <select class="form-select" aria-label="Size"><option>Small<option>Large</select><select class="form-select" multiple aria-label="Colours"><option>Red<option>Blue</select>
  <div class="form-check"><input class="form-check-input" type="checkbox" id="agree"><label class="form-check-label" for="agree">Agree</label></div>
  <div class="form-check form-switch"><input class="form-check-input" type="checkbox" role="switch" id="wifi"><label class="form-check-label" for="wifi">Wi-Fi</label></div>
  <fieldset><legend>Plan</legend><div class="btn-group" role="group" aria-label="Plans"><input type="radio" class="btn-check" name="plan" id="free" checked><label class="btn" for="free">Free</label>
    <input type="radio" class="btn-check" name="plan" id="pro"><label class="btn" for="pro">Pro</label></div></fieldset>
  <label for="volume">Volume</label><input type="range" class="form-range" id="volume"><label for="day">Day</label><input type="date" class="form-control" id="day">
  <label for="file">Picture</label><input class="form-control" type="file" id="file"><input type="color" class="form-control form-control-color" title="Tint">
  <input class="form-control" list="cities" placeholder="City"><datalist id="cities"><option value="Oslo"></datalist></form>
<ul class="nav nav-tabs" role="tablist"><li class="nav-item" role="presentation"><button class="nav-link active" id="t1" data-bs-toggle="tab" data-bs-target="#p1" role="tab">First</button></li>
  <li class="nav-item" role="presentation"><button class="nav-link" id="t2" data-bs-toggle="tab" data-bs-target="#p2" role="tab">Second</button></li></ul>
<div class="tab-content"><div class="tab-pane fade show active" id="p1" role="tabpanel" aria-labelledby="t1">One</div><div class="tab-pane fade" id="p2" role="tabpanel" aria-labelledby="t2">Panel two</div></div>
<div class="accordion"><div class="accordion-item"><h2 class="accordion-header"><button class="accordion-button collapsed" data-bs-toggle="collapse" data-bs-target="#more" aria-expanded="false">Details</button></h2>
  <div id="more" class="accordion-collapse collapse"><div class="accordion-body">Some <code>more</code></div></div></div></div>
<button class="btn btn-primary">Inbox <span class="badge">9<span class="visually-hidden">unread</span></span></button>
<button class="btn" disabled><span class="spinner-border spinner-border-sm" aria-hidden="true"></span><span role="status">Loading</span></button>
<div class="progress" role="progressbar" aria-label="Upload" aria-valuenow="25"><div class="progress-bar" style="width: 25%"></div></div>
<div class="card"><div class="card-body"><h5 class="card-title">Card</h5><p>Its text.</p><a href="#" class="stretched-link">Read on</a></div></div>
<table class="table"><caption>People</caption><thead><tr><th scope="col">#<th scope="col">Name<th></thead><tbody><tr><th scope="row">1<td>Ada<td><button class="btn">Edit</button></tbody></table>
<nav aria-label="Pages"><ul class="pagination"><li class="page-item"><a class="page-link" href="#" aria-label="Previous"><span aria-hidden="true">«</span></a><li class="page-item"><a class="page-link" href="#">1</a></ul></nav>
<button class="btn" data-bs-toggle="modal" data-bs-target="#modal">Open dialog</button></main>
<div class="modal fade" id="modal" tabindex="-1" aria-labelledby="title" aria-hidden="true"><div class="modal-dialog"><div class="modal-content">
  <div class="modal-header"><h1 class="modal-title" id="title">Invite</h1><button class="btn-close" data-bs-dismiss="modal" aria-label="Close"></button></div>
  <div class="modal-body"><p>Who is it for?</p><label>Guest <input class="form-control"></label></div><div class="modal-footer"><button class="btn" data-bs-dismiss="modal">Cancel</button></div></div></div></div>`;
